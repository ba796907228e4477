// Limits elements to inclusive bounds.

#ifndef TILECAST_CORE_KERNELS_CLIP_H_
#define TILECAST_CORE_KERNELS_CLIP_H_

#include <cstddef>
#include <cstdint>

#include "core/kernels/bounds.h"
#include "core/tensor/element.h"

namespace tilecast {

// Replaces each of `count` real values that is beyond a bound by that bound. NaN stays NaN, and a
// zero that equals a bound keeps its sign. Nothing need be aligned.
void ClipToBounds(Element element, const std::byte* values, int64_t count, const Bounds& bounds,
                  std::byte* out);

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_CLIP_H_
