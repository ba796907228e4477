#include "core/engine/split_layout.h"

#include <algorithm>

namespace tilecast {

std::optional<SplitLayout> SplitLayout::Create(const StridedLayout& layout, Dims shape) {
  SplitLayout split = {layout.offset()};
  auto next = layout.axes().begin();
  Axis rest = {1, 0};  // The inner part of an axis whose outer part is assigned.
  for (int64_t size : shape) {
    Axes& axes = split.dimensions.emplace_back();
    while (size > 1) {
      if (rest.size == 1) rest = *next++;
      const int64_t taken = std::min(size, rest.size);
      if (size % taken != 0 || rest.size % taken != 0) return std::nullopt;
      size /= taken;
      rest.size /= taken;
      axes.push_back({taken, rest.size * rest.stride});
    }
  }
  return split;
}

StridedLayout SplitLayout::Merge() const {
  Axes merged;
  for (const Axes& axes : dimensions) {
    for (const Axis& axis : axes) AppendAxis(axis, merged);
  }
  return {offset, merged};
}

}  // namespace tilecast
