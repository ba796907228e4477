// Converts a spec's minimum and maximum to the form in which they are checked.

#ifndef TILECAST_CORE_SPEC_SPEC_BOUNDS_H_
#define TILECAST_CORE_SPEC_SPEC_BOUNDS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"
#include "core/tensor/tensor_reader.h"

namespace tilecast {

enum class Side : uint8_t { kMinimum, kMaximum };

// One bound, in the spec's dtype.
struct Bound {
  Shape shape;
  std::vector<std::byte> values;
};

// A scalar that leaves `side` open.
Bound MakeOpenBound(const Dtype& dtype, Side side);

// Converts a bound of any real dtype. Fails on NaN and on a number that `dtype` cannot hold.
absl::StatusOr<Bound> ConvertBound(const TensorReader& bound, const Dtype& dtype, Side side);

// Both bounds in one shape, as GetComparisonElement(element). The shape is the smallest that says
// the same: 1 wherever neither bound varies, with no leading 1. So bounds that are all equal are
// scalars.
struct SpecBounds {
  // `shape` is that of both bounds broadcast together, and has elements. Fails if the minimum is
  // anywhere above the maximum.
  static absl::StatusOr<SpecBounds> Combine(Element element, const Shape& shape,
                                            const Bound& minimum, const Bound& maximum);

  // By value, so that -0 equals 0.
  bool operator==(const SpecBounds& other) const;

  Element compared_as;
  Shape shape;
  std::vector<std::byte> minimum;
  std::vector<std::byte> maximum;
};

// The check of SpecBounds::Combine, in time and memory linear in the sizes of the two bounds.
// REQUIRES: both have elements.
absl::Status CheckBoundsOrder(Element element, const Bound& minimum, const Bound& maximum);

// REQUIRES: aligned from the right, the dimensions of `a` and `b` are equal or 1.
Shape BroadcastShapes(Dims a, Dims b);

}  // namespace tilecast

#endif  // TILECAST_CORE_SPEC_SPEC_BOUNDS_H_
