// Memory for chunks of a tensor.

#ifndef TILECAST_CORE_TENSOR_BUFFER_H_
#define TILECAST_CORE_TENSOR_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/strings/cord.h"

namespace tilecast {

// How much of a tensor one message carries: enough to hide the cost of a message, little enough
// to stay in cache and well under gRPC's default limit of 4 MiB.
inline constexpr int64_t kChunkBytes = int64_t{1} << 20;

// Uninitialized bytes, aligned for any element. Buffers near kChunkBytes are recycled through a
// small process-wide pool, because faulting in fresh pages costs as much as sending them.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(int64_t size);

  // How much memory a buffer of `size` bytes takes, including pooling.
  static int64_t EstimateMemory(int64_t size);

  std::byte* data() const { return data_.get(); }

  // The first `size` bytes, without a copy. The memory is released with the Cord's last reference.
  absl::Cord ToCord(int64_t size) &&;

 private:
  struct Release {
    bool pooled;
    void operator()(std::byte* data) const;
  };

  std::unique_ptr<std::byte, Release> data_;
};

// Tells the C library to keep the memory that is freed between chunks, gRPC's receive buffers
// above all, which about doubles the speed of large transfers. It affects the whole process, so
// only a program's main() should call it.
void KeepFreedMemory();

// Returns free heap memory to the system, including the gaps between live blocks.
void ReturnFreedMemory();

}  // namespace tilecast

#endif  // TILECAST_CORE_TENSOR_BUFFER_H_
