// The form of a strided layout on which a layout op works.

#ifndef TILECAST_CORE_ENGINE_SPLIT_LAYOUT_H_
#define TILECAST_CORE_ENGINE_SPLIT_LAYOUT_H_

#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "core/kernels/strided_layout.h"
#include "core/tensor/shape.h"

namespace tilecast {

// A StridedLayout with its axes grouped by the dimensions of the output's shape.
struct SplitLayout {
  // None if a dimension's boundary falls within an axis that it does not divide evenly, as after a
  // transpose of [2, 3] and a reshape back to [2, 3]. REQUIRES: `shape` has `layout.count()`
  // elements.
  static std::optional<SplitLayout> Create(const StridedLayout& layout, Dims shape);

  StridedLayout Merge() const;

  int64_t offset = 0;
  absl::InlinedVector<Axes, 4> dimensions;  // The loops of each, outermost first; none for size 1.
};

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_SPLIT_LAYOUT_H_
