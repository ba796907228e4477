// The one copy that carries out any composition of layout ops.

#ifndef TILECAST_CORE_KERNELS_STRIDED_COPY_H_
#define TILECAST_CORE_KERNELS_STRIDED_COPY_H_

#include <cstddef>
#include <cstdint>

#include "core/kernels/strided_layout.h"

namespace tilecast {

// Part of an array of elements. `data` points at element `begin`, and need not be aligned.
struct InputRange {
  const std::byte* data;
  int64_t element_size;
  int64_t begin = 0;
};

// Writes elements [begin, end) of the output of `layout` to `out`. It reads only between the lowest
// and the highest input position that they map to, all of which `input` must hold.
void CopyStrided(const StridedLayout& layout, InputRange input, int64_t begin, int64_t end,
                 std::byte* out);

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_STRIDED_COPY_H_
