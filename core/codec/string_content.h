// Strings packed into tensor_content: all the lengths as varints, then all the bytes.

#ifndef TILECAST_CORE_CODEC_STRING_CONTENT_H_
#define TILECAST_CORE_CODEC_STRING_CONTENT_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"

namespace tilecast {

// The content of a tensor that holds `strings`.
absl::Cord PackStrings(std::span<const std::string_view> strings);

// Random access to packed strings. Keeps a copy of the content, and a sparse index.
class StringContent {
 public:
  // INVALID_ARGUMENT unless `content` holds exactly `count` strings.
  static absl::StatusOr<StringContent> Parse(const absl::Cord& content, int64_t count);

  // Fills `strings` from index `begin` on. The views live as long as this object.
  void Read(int64_t begin, std::span<std::string_view> strings) const;

 private:
  // Where one string's length and bytes start, each counted from the first string's.
  struct Checkpoint {
    int length_offset;
    size_t bytes_offset;
  };
  static constexpr int64_t kStringsPerCheckpoint = 256;

  std::vector<uint8_t> content_;
  int lengths_size_ = 0;
  std::vector<Checkpoint> checkpoints_;
};

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_STRING_CONTENT_H_
