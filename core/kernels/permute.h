// Chooses the loops of a strided copy that repeats no element.

#ifndef TILECAST_CORE_KERNELS_PERMUTE_H_
#define TILECAST_CORE_KERNELS_PERMUTE_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/kernels/strided_layout.h"

namespace tilecast {

// Writes the whole output of `axes`, whose first element is at `in`.
// REQUIRES: `axes` are merged as by AppendAxis and are not one contiguous run, and no stride is 0.
void CopyPermuted(std::span<const Axis> axes, int64_t element_size, const std::byte* in,
                  std::byte* out);

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_PERMUTE_H_
