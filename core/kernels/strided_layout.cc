#include "core/kernels/strided_layout.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace tilecast {
namespace {

// How much `axis` adds to the extent of the input range that its inner loops read.
int64_t GetReach(const Axis& axis) { return (axis.size - 1) * std::abs(axis.stride); }

}  // namespace

void AppendAxis(Axis axis, Axes& axes) {
  if (axis.size == 1) return;
  if (!axes.empty() && axes.back().stride == static_cast<__int128>(axis.size) * axis.stride) {
    axes.back() = {axes.back().size * axis.size, axis.stride};
  } else {
    axes.push_back(axis);
  }
}

StridedLayout::StridedLayout(int64_t offset, std::span<const Axis> axes) : offset_(offset) {
  for (const Axis& axis : axes) {
    AppendAxis(axis, axes_);
    count_ *= axis.size;
  }
  if (axes_.empty()) axes_.push_back({1, 1});
}

StridedLayout StridedLayout::Broadcast(Dims from, Dims to) {
  int64_t stride = 1;
  for (const int64_t size : from) stride *= size;
  const size_t added_rank = to.size() - from.size();
  Axes axes;
  for (size_t d = 0; d < to.size(); ++d) {
    const int64_t size = d < added_rank ? 1 : from[d - added_rank];
    stride /= size;
    AppendAxis({to[d] / size, 0}, axes);
    AppendAxis({size, stride}, axes);
  }
  return {0, axes};
}

int64_t StridedLayout::MapPosition(int64_t position) const {
  int64_t input = offset_;
  for (const Axis& axis : axes().subspan(1) | std::views::reverse) {
    input += position % axis.size * axis.stride;
    position /= axis.size;
  }
  return input + position * axes_[0].stride;
}

int64_t StridedLayout::CountCopies() const {
  int64_t copy_count = 1;
  for (const Axis& axis : axes_) copy_count *= axis.stride == 0 ? axis.size : 1;
  return copy_count;
}

int64_t StridedLayout::GetDenseExtent(int64_t max_gap) const {
  int64_t extent = 1;
  for (const Axis& axis : axes_ | std::views::reverse) {
    if (std::abs(axis.stride) - extent > max_gap) break;
    extent += GetReach(axis);
  }
  return extent;
}

int64_t StridedLayout::GetMinWindow(bool can_reread) const {
  // Rereading a range of which a slice keeps little would cost far more than the output does.
  constexpr int64_t kMaxRereadPerOutput = 4;
  int64_t window = 1;
  int64_t inner_extent = 1;
  int64_t inner_count = 1;
  for (const Axis& axis : axes_ | std::views::reverse) {
    const bool advances = axis.stride >= inner_extent;
    const bool rereads_cheaply = axis.stride == 0
                                     ? inner_extent / kMaxRereadPerOutput <= inner_count
                                     : -axis.stride >= inner_extent;
    inner_extent += GetReach(axis);
    inner_count *= axis.size;
    if (!advances && !(can_reread && rereads_cheaply)) window = inner_extent;
  }
  return window;
}

StridedLayout::Segment StridedLayout::GetSegment(int64_t position, int64_t max_input_count) const {
  // The segment is a range of iterations of the outermost axis of which one iteration fits.
  size_t depth = axes_.size() - 1;
  int64_t inner_extent = 1;
  int64_t inner_count = 1;
  int64_t lowest_offset = 0;  // Relative to the input position of the segment's first element.
  for (; depth > 0 && inner_extent + GetReach(axes_[depth]) <= max_input_count; --depth) {
    const Axis& axis = axes_[depth];
    inner_extent += GetReach(axis);
    inner_count *= axis.size;
    if (axis.stride < 0) lowest_offset -= GetReach(axis);
  }
  const int64_t iteration = position / inner_count;
  Axis range = {axes_[depth].size - iteration % axes_[depth].size, axes_[depth].stride};
  if (range.stride != 0) {
    range.size =
        std::min(range.size, (max_input_count - inner_extent) / std::abs(range.stride) + 1);
  }
  if (range.stride < 0) lowest_offset -= GetReach(range);
  const int64_t input_begin = MapPosition(iteration * inner_count) + lowest_offset;
  return {input_begin, input_begin + inner_extent + GetReach(range),
          (iteration + range.size) * inner_count};
}

int64_t StridedLayout::GetAlignedEnd(int64_t begin, int64_t max_count) const {
  if (count_ - begin <= max_count) return count_;
  int64_t alignment = 1;
  for (const Axis& axis : axes_ | std::views::reverse) {
    if (alignment * axis.size > max_count) break;
    alignment *= axis.size;
  }
  return (begin + max_count) / alignment * alignment;
}

}  // namespace tilecast
