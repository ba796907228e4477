#include "core/codec/string_content.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "google/protobuf/io/coded_stream.h"

namespace tilecast {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

absl::Cord PackStrings(std::span<const std::string_view> strings) {
  size_t size = 0;
  for (const std::string_view string : strings) {
    size += CodedOutputStream::VarintSize64(string.size()) + string.size();
  }
  std::string content(size, 0);
  auto* next = reinterpret_cast<uint8_t*>(content.data());
  for (const std::string_view string : strings) {
    next = CodedOutputStream::WriteVarint64ToArray(string.size(), next);
  }
  auto* bytes = reinterpret_cast<char*>(next);
  for (const std::string_view string : strings) bytes = std::ranges::copy(string, bytes).out;
  return absl::Cord(std::move(content));
}

absl::StatusOr<StringContent> StringContent::Parse(const absl::Cord& content, int64_t count) {
  const auto make_error = [&] {
    return absl::InvalidArgumentError(
        absl::StrCat("tensor_content of ", content.size(), " bytes does not hold ", count,
                     " strings as their lengths in varints followed by their bytes"));
  };
  StringContent parsed;
  parsed.content_.reserve(content.size());
  for (const std::string_view piece : content.Chunks()) {
    parsed.content_.insert(parsed.content_.end(), piece.begin(), piece.end());
  }
  CodedInputStream lengths(parsed.content_.data(), static_cast<int>(content.size()));
  size_t bytes = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (i % kStringsPerCheckpoint == 0)
      parsed.checkpoints_.push_back({lengths.CurrentPosition(), bytes});
    uint64_t length = 0;
    if (!lengths.ReadVarint64(&length) || length > content.size() - bytes) return make_error();
    bytes += length;
  }
  parsed.lengths_size_ = lengths.CurrentPosition();
  if (static_cast<size_t>(parsed.lengths_size_) + bytes != content.size()) return make_error();
  return parsed;
}

void StringContent::Read(int64_t begin, std::span<std::string_view> strings) const {
  const Checkpoint& checkpoint = checkpoints_[static_cast<size_t>(begin / kStringsPerCheckpoint)];
  CodedInputStream lengths(content_.data() + checkpoint.length_offset,
                           lengths_size_ - checkpoint.length_offset);
  const auto* bytes =
      reinterpret_cast<const char*>(content_.data()) + lengths_size_ + checkpoint.bytes_offset;
  const auto next = [&] {
    uint64_t length = 0;
    static_cast<void>(lengths.ReadVarint64(&length));  // Validated by Parse.
    bytes += length;
    return std::string_view(bytes - length, length);
  };
  for (int64_t skipped = 0; skipped < begin % kStringsPerCheckpoint; ++skipped) next();
  for (std::string_view& string : strings) string = next();
}

}  // namespace tilecast
