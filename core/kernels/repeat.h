// Repeats runs of bytes: the inner loops of a tile.

#ifndef TILECAST_CORE_KERNELS_REPEAT_H_
#define TILECAST_CORE_KERNELS_REPEAT_H_

#include <cstddef>
#include <cstdint>

namespace tilecast {

// Repeats the first `size` bytes of `data` until it holds them `times` times.
void RepeatInPlace(std::byte* data, int64_t size, int64_t times);

// Writes each of `rows` rows of `size` bytes `times` times, which is 2 or more, before the next.
void RepeatRows(const std::byte* in, int64_t rows, int64_t size, int64_t times, std::byte* out);

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_REPEAT_H_
