// A buffer for a moving range of a tensor.

#ifndef TILECAST_CORE_ENGINE_WINDOW_H_
#define TILECAST_CORE_ENGINE_WINDOW_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/cord.h"
#include "core/tensor/buffer.h"

namespace tilecast {

// Holds elements [begin(), end()). It allocates on first use.
class Window {
 public:
  Window() = default;
  Window(int64_t capacity, int64_t element_size)
      : capacity_(capacity), element_size_(element_size) {}

  // Uses the caller's memory for `capacity` elements instead.
  void Borrow(std::byte* memory, int64_t capacity);

  int64_t capacity() const { return capacity_; }
  int64_t begin() const { return begin_; }
  int64_t end() const { return end_; }
  const std::byte* GetData(int64_t position) const {
    return data_ + (position - begin_) * element_size_;
  }

  // Empties the window and moves it.
  void MoveTo(int64_t position);

  // Moves the window to its own end and keeps its first `count` elements, for a periodic tensor.
  void Repeat(int64_t count);

  // Where the next elements are written, before Append or AppendStrings adds them.
  std::byte* GetTail();
  void Append(int64_t count) { end_ += count; }

  // Adds as many of `count` strings as have at most `max_bytes`, and at least `min_count`. With
  // `copy_bytes`, they then outlive the memory that they referred to. Returns how many.
  int64_t AppendStrings(int64_t count, int64_t min_count, int64_t max_bytes, bool copy_bytes);
  int64_t string_bytes() const { return string_bytes_; }

  // The elements, without a copy. MoveTo then switches to a new buffer. REQUIRES: not borrowed.
  absl::Cord Share();

  // The memory that it takes once it is in use.
  int64_t EstimateMemory() const;

 private:
  int64_t capacity_ = 0;
  int64_t element_size_ = 0;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  std::byte* data_ = nullptr;
  Buffer buffer_;
  absl::Cord shared_;  // Owns the buffer after Share.
  int64_t string_bytes_ = 0;
  std::vector<Buffer> string_copies_;
};

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_WINDOW_H_
