// Writes a TensorProto incrementally. Protobuf formats each run of values; in the binary and text
// formats, concatenated messages parse as one.

#include <array>
#include <limits>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "cli/encoder.h"
#include "cli/proto_input.h"
#include "core/codec/input_error.h"
#include "core/codec/message_file.h"
#include "core/codec/typed_fields.h"
#include "google/protobuf/io/coded_stream.h"

namespace tilecast::cli {
namespace {

// Protobuf's own limit, less room for a header.
constexpr int64_t kMaxProtoContentBytes = std::numeric_limits<int32_t>::max() - 8192;

absl::Status MakeProtoSizeError() {
  return MakeInputError("a TensorProto holds less than 2 GiB; write .npy instead");
}

// Values in the dtype's typed field.
class TypedFieldEncoder : public Encoder {
 public:
  TypedFieldEncoder(const Dtype& dtype, MessageFormat format, WriteCallback write)
      : dtype_(dtype), format_(format), write_(std::move(write)) {}

  void Add(const std::byte* data, int64_t count) override {
    tensorflow::TensorProto run;
    SetTypedValues(dtype_, data, count, run);
    const absl::StatusOr<std::string> formatted = FormatMessage(run, format_);
    status_.Update(formatted.status());
    if (!formatted.ok()) return;
    std::string_view bytes = *formatted;
    if (format_ == MessageFormat::kJson) {  // Such as {"floatVal":[1,2]}.
      bytes =
          bytes.substr(0, bytes.rfind(']')).substr(written_bytes_ == 0 ? 1 : bytes.find('[') + 1);
      write_(",");
    }
    write_(bytes);
    written_bytes_ += std::ssize(bytes);
  }

  absl::Status Finish() override {
    if (format_ == MessageFormat::kJson) write_(written_bytes_ == 0 ? "}\n" : "]}\n");
    return written_bytes_ > kMaxProtoContentBytes ? MakeProtoSizeError() : status_;
  }

 private:
  const Dtype& dtype_;
  MessageFormat format_;
  WriteCallback write_;
  int64_t written_bytes_ = 0;
  absl::Status status_;
};

// One-byte values in tensor_content, as text or JSON.
class QuotedContentEncoder : public Encoder {
 public:
  QuotedContentEncoder(MessageFormat format, WriteCallback write)
      : json_(format == MessageFormat::kJson), write_(std::move(write)) {
    write_(json_ ? R"(,"tensorContent":")" : "tensor_content: \"");
  }

  void Add(const std::byte* data, int64_t count) override {
    pending_.append(AsChars(data, count));
    Flush(pending_.size() / 3 * 3);  // Base64 pads any other length.
  }

  absl::Status Finish() override {
    Flush(pending_.size());
    write_(json_ ? "\"}\n" : "\"\n");
    return absl::OkStatus();
  }

 private:
  void Flush(size_t size) {
    const std::string_view bytes = std::string_view(pending_).substr(0, size);
    write_(json_ ? absl::Base64Escape(bytes) : absl::CEscape(bytes));
    pending_.erase(0, size);
  }

  bool json_;
  WriteCallback write_;
  std::string pending_;
};

std::string EncodeContentPrefix(uint32_t size) {
  using google::protobuf::io::CodedOutputStream;
  std::array<uint8_t, 6> bytes = {kContentTag};
  const uint8_t* end = CodedOutputStream::WriteVarint32ToArray(size, &bytes[1]);
  return {bytes.cbegin(), end};
}

EncoderResult MakeProtoEncoder(const TensorType& type, MessageFormat format, WriteCallback write) {
  const Dtype& dtype = *type.dtype;
  if (!dtype.is_string() && type.bytes() > kMaxProtoContentBytes) return MakeProtoSizeError();
  ABSL_ASSIGN_OR_RETURN(const std::string header,
                        FormatMessage(MakeTensorHeader(dtype, type.shape), format));
  write(format == MessageFormat::kJson ? absl::StripSuffix(header, "}\n") : header);

  if (format == MessageFormat::kBinary && !dtype.is_string()) {
    if (type.count > 0) write(EncodeContentPrefix(type.bytes()));
    return std::make_unique<RawEncoder>(dtype, std::move(write));
  }
  // float8_val is no more readable, and TensorFlow lacks it for some of these dtypes.
  if (dtype.field == TypedField::kFloat8) {
    return std::make_unique<QuotedContentEncoder>(format, std::move(write));
  }
  return std::make_unique<TypedFieldEncoder>(dtype, format, std::move(write));
}

}  // namespace

EncoderResult MakeBinaryProtoEncoder(const TensorType& type, WriteCallback write) {
  return MakeProtoEncoder(type, MessageFormat::kBinary, std::move(write));
}

EncoderResult MakeTextProtoEncoder(const TensorType& type, WriteCallback write) {
  return MakeProtoEncoder(type, MessageFormat::kText, std::move(write));
}

EncoderResult MakeJsonProtoEncoder(const TensorType& type, WriteCallback write) {
  return MakeProtoEncoder(type, MessageFormat::kJson, std::move(write));
}

}  // namespace tilecast::cli
