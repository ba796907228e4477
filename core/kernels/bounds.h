// Compares elements with inclusive bounds.

#ifndef TILECAST_CORE_KERNELS_BOUNDS_H_
#define TILECAST_CORE_KERNELS_BOUNDS_H_

#include <cstddef>
#include <cstdint>

#include "core/tensor/element.h"

namespace tilecast {

// The type in which a real element's bounds are given: its own, but for float8 and int4, which are
// widened first.
constexpr Element GetComparisonElement(Element element) {
  if (IsFloat(element) && GetElementSize(element) == 1) return Element::kFloat;
  return element == Element::kInt4 ? Element::kInt8 : element;
}

// Arrays of GetComparisonElement(element), with an entry per value, or just one entry if `uniform`.
// None is NaN.
struct Bounds {
  const std::byte* minimum;
  const std::byte* maximum;
  bool uniform;

  // The bounds from `offset` bytes into the arrays on.
  Bounds Advance(int64_t offset) const {
    return uniform ? *this : Bounds{minimum + offset, maximum + offset, false};
  }
};

// How many of `count` values are outside their bounds or NaN. Nothing need be aligned.
int64_t CountOutside(Element element, const std::byte* values, int64_t count, const Bounds& bounds);

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_BOUNDS_H_
