#include "core/engine/window.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "core/tensor/string_storage.h"

namespace tilecast {

void Window::Borrow(std::byte* memory, int64_t capacity) {
  data_ = memory;
  capacity_ = capacity;
}

void Window::MoveTo(int64_t position) {
  begin_ = end_ = position;
  string_bytes_ = 0;
  string_copies_.clear();
  if (shared_.empty()) return;
  shared_.Clear();
  data_ = nullptr;
}

void Window::Repeat(int64_t count) {
  begin_ = end_;
  end_ += count;
}

std::byte* Window::GetTail() {
  if (data_ == nullptr) {
    buffer_ = Buffer(capacity_ * element_size_);
    data_ = buffer_.data();
  }
  return data_ + (end_ - begin_) * element_size_;
}

int64_t Window::AppendStrings(int64_t count, int64_t min_count, int64_t max_bytes,
                              bool copy_bytes) {
  const std::span strings(reinterpret_cast<std::string_view*>(GetTail()), count);
  int64_t added_count = 0;
  int64_t bytes = 0;
  for (const std::string_view string : strings) {
    if (added_count >= min_count && bytes + std::ssize(string) > max_bytes) break;
    bytes += std::ssize(string);
    ++added_count;
  }
  if (copy_bytes && added_count > 0)
    string_copies_.push_back(CopyStringBytes(strings.first(added_count)));
  string_bytes_ += bytes;
  end_ += added_count;
  return added_count;
}

absl::Cord Window::Share() {
  const int64_t bytes = (end_ - begin_) * element_size_;
  if (shared_.empty()) shared_ = std::move(buffer_).ToCord(bytes);
  return shared_.Subcord(0, bytes);
}

int64_t Window::EstimateMemory() const {
  // Far above any budget, and low enough that a plan's windows add up without overflow.
  constexpr int64_t kMaxEstimate = int64_t{1} << 50;
  constexpr int64_t kAllocationOverhead = 96;
  const int64_t bytes =
      Buffer::EstimateMemory(std::min(capacity_, kMaxEstimate / 16) * element_size_);
  if (string_copies_.empty()) return bytes;
  return bytes + string_bytes_ + std::ssize(string_copies_) * kAllocationOverhead;
}

}  // namespace tilecast
