#include "server/grpc/response_encoder.h"

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/codec/string_content.h"
#include "core/codec/typed_fields.h"
#include "core/tensor/buffer.h"
#include "google/protobuf/io/coded_stream.h"

namespace tilecast {
namespace {

// In `string_val` each string would take a heap allocation, and five times as long. So the tensor
// is serialized here, as an unknown field of the same number, which is identical on the wire.
void AddStrings(std::span<const std::string_view> strings, v1::TransformResponse& response) {
  using Output = google::protobuf::io::CodedOutputStream;
  constexpr uint8_t kTag = tensorflow::TensorProto::kStringValFieldNumber << 3 | 2;
  std::string tensor = response.tensor().SerializeAsString();
  response.clear_tensor();

  const size_t begin = tensor.size();
  size_t end = begin;
  for (const std::string_view string : strings) {
    end += 1 + Output::VarintSize64(string.size()) + string.size();
  }
  tensor.resize(end);
  auto* next = reinterpret_cast<uint8_t*>(&tensor[begin]);
  for (const std::string_view string : strings) {
    *next++ = kTag;
    next = Output::WriteStringWithSizeToArray(string, next);
  }
  response.mutable_unknown_fields()->AddLengthDelimited(v1::TransformResponse::kTensorFieldNumber,
                                                        std::move(tensor));
}

}  // namespace

int64_t ResponseFormat::GetMaxChunkCount(const Dtype& dtype) const {
  // A typed field can be longer than the elements themselves, and must stay well under 4 MiB.
  constexpr int64_t kMaxWireBytes = 5 * kChunkBytes / 2;
  return NeedsEncoding(dtype) ? kMaxWireBytes / GetMaxTypedSize(dtype) : kChunkBytes;
}

int64_t ResponseFormat::EstimateMemory(const Executor& executor) const {
  const Dtype& dtype = *executor.plan().output.dtype;
  const int64_t count = executor.plan().validate_only ? 0 : executor.chunk_capacity();
  // One response is being sent while the next is made. Without encoding, that is the executor's
  // chunk.
  if (!NeedsEncoding(dtype)) return Buffer::EstimateMemory(count * dtype.size());

  const int64_t wire_bytes = Buffer::EstimateMemory(count * GetMaxTypedSize(dtype));
  if (!dtype.is_string()) {
    return 2 * (wire_bytes + count * std::max<int64_t>(dtype.size(), sizeof(int32_t)));
  }
  const auto max_string_bytes =
      static_cast<double>(std::max(kChunkBytes, executor.input().string_sizes().longest));
  const double string_bytes = std::min(executor.EstimateResultStringBytes(), max_string_bytes);
  return count == 0 ? 0 : 4 * (wire_bytes + static_cast<int64_t>(string_bytes));
}

void ResponseEncoder::WriteHeader(int64_t offset, bool is_last) {
  WriteShape(plan_.output.shape, *response_.mutable_shape());
  response_.set_offset(offset);
  response_.set_last(is_last);
  response_.set_input_spec_version(plan_.input_spec_version);
  response_.set_output_spec_version(plan_.output_spec_version);
}

absl::Status ResponseEncoder::Write(int64_t offset, const TensorReader& chunk) {
  const Dtype& dtype = *chunk.type().dtype;
  const int64_t count = chunk.type().count;
  WriteHeader(offset, offset + count == plan_.output.count);
  tensorflow::TensorProto& tensor = *response_.mutable_tensor();
  tensor.set_dtype(dtype.id);
  WriteShape((count == plan_.output.count ? plan_.output : chunk.type()).shape,
             *tensor.mutable_tensor_shape());

  if (count == 0) return absl::OkStatus();
  if (!format_.NeedsEncoding(dtype)) {
    ABSL_ASSIGN_OR_RETURN(const absl::Cord content, chunk.ToCord());
    tensor.set_tensor_content(content);
  } else if (!dtype.is_string()) {
    SetTypedValues(dtype, chunk.data(), count, tensor);
  } else if (format_.packs_strings) {
    tensor.set_tensor_content(PackStrings(AsStrings(chunk.data(), count)));
  } else {
    AddStrings(AsStrings(chunk.data(), count), response_);
  }
  return absl::OkStatus();
}

}  // namespace tilecast
