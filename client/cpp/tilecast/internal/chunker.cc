#include "tilecast/internal/chunker.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/tensor/buffer.h"

namespace tilecast::client_internal {
namespace {

// Below this size, copying is cheaper than waiting for gRPC to release the memory.
constexpr int64_t kMinZeroCopyBytes = 32 << 10;

constexpr int64_t kStringsPerRead = 256;

// Even an empty string takes memory once it is parsed.
int64_t EstimateStringBytes(std::string_view string) { return std::ssize(string) + 16; }

}  // namespace

int64_t EstimateMessageBytes(const TensorView& tensor) {
  if (!tensor.dtype().is_string()) return tensor.type().bytes();
  const std::span<const std::string_view> strings = *tensor.values<std::string_view>();
  int64_t bytes = 0;
  for (const std::string_view string : strings) bytes += EstimateStringBytes(string);
  return bytes;
}

Chunker::Chunker(const TensorSource& source, const Connection& connection)
    : source_(source), connection_(connection) {
  const TensorType& type = source.type();
  if (source.data() && !type.dtype->is_string() && type.bytes() >= kMinZeroCopyBytes) {
    external_cord_ = absl::MakeCordFromExternal(
        {reinterpret_cast<const char*>(source.data()), static_cast<size_t>(type.bytes())},
        [this] { cord_released_.Notify(); });
  }
}

Chunker::~Chunker() {
  if (external_cord_.empty()) return;
  external_cord_.Clear();
  if (!cord_released_.HasBeenNotified())
    connection_.loop().Wait([this] { cord_released_.WaitForNotification(); });
}

absl::Status Chunker::Next(tensorflow::TensorProto& chunk) {
  const Dtype& dtype = *source_.type().dtype;
  const int64_t begin = offset_;
  chunk.Clear();
  chunk.set_dtype(dtype.id);
  ABSL_RETURN_IF_ERROR(dtype.is_string() ? ReadStrings(chunk) : ReadNumbers(chunk));
  chunk.mutable_tensor_shape()->add_dim()->set_size(offset_ - begin);
  return absl::OkStatus();
}

absl::Status Chunker::ReadNumbers(tensorflow::TensorProto& chunk) {
  const int64_t size = source_.type().dtype->size();
  const int64_t count = std::min(source_.type().count - offset_, kChunkBytes / size);
  if (external_cord_.empty()) {
    Buffer buffer(count * size);
    ABSL_RETURN_IF_ERROR(source_.Read(offset_, count, buffer.data()));
    chunk.set_tensor_content(std::move(buffer).ToCord(count * size));
  } else {
    chunk.set_tensor_content(external_cord_.Subcord(offset_ * size, count * size));
  }
  offset_ += count;
  return absl::OkStatus();
}

absl::Status Chunker::ReadStrings(tensorflow::TensorProto& chunk) {
  for (int64_t bytes = 0; !done(); ++offset_) {
    if (buffered_strings_.empty()) {
      buffered_strings_.resize(std::min(source_.type().count - offset_, kStringsPerRead));
      ABSL_RETURN_IF_ERROR(source_.Read(offset_, std::ssize(buffered_strings_),
                                        reinterpret_cast<std::byte*>(buffered_strings_.data())));
      std::ranges::reverse(buffered_strings_);
    }
    bytes += EstimateStringBytes(buffered_strings_.back());
    if (bytes > kChunkBytes && chunk.string_val_size() > 0) break;
    chunk.add_string_val(buffered_strings_.back());
    buffered_strings_.pop_back();
  }
  return absl::OkStatus();
}

bool Chunker::Rewind(int64_t offset) {
  if (offset == offset_) return true;
  if (source_.access() == TensorSource::Access::kOnce) return false;
  offset_ = offset;
  buffered_strings_.clear();
  return true;
}

}  // namespace tilecast::client_internal
