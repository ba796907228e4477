// An index mapping that any composition of tiles, transposes, slices and reversals reduces to.

#ifndef TILECAST_CORE_KERNELS_STRIDED_LAYOUT_H_
#define TILECAST_CORE_KERNELS_STRIDED_LAYOUT_H_

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "core/tensor/shape.h"

namespace tilecast {

// One loop over the input. The stride is in elements: 0 repeats, and a negative one reverses.
struct Axis {
  int64_t size;
  int64_t stride;

  bool operator==(const Axis&) const = default;
};

using Axes = absl::InlinedVector<Axis, 4>;

// Maps each row-major position of an output to a position of an input, as nested loops. Immutable.
class StridedLayout {
 public:
  // `axes` go from the outermost loop to the innermost. REQUIRES: every size is positive.
  StridedLayout(int64_t offset, std::span<const Axis> axes);

  // The identity on `count` elements.
  explicit StridedLayout(int64_t count = 1) : axes_{{count, 1}}, count_(count) {}

  // Repeats `from` to fill `to`, aligned from the right. REQUIRES: `to` has at least as many
  // dimensions, and each is a positive multiple of the corresponding one of `from`.
  static StridedLayout Broadcast(Dims from, Dims to);

  bool operator==(const StridedLayout&) const = default;

  int64_t offset() const { return offset_; }
  int64_t count() const { return count_; }  // Of the output.

  // At least one. Adjacent axes that form one loop are merged, and only a sole axis has size 1.
  std::span<const Axis> axes() const { return axes_; }

  // Whether every position maps to `offset()`.
  bool is_uniform() const { return count_ == 1 || (axes_.size() == 1 && axes_[0].stride == 0); }

  int64_t MapPosition(int64_t position) const;

  // The output repeats after this many elements, which may be all of them.
  int64_t GetPeriod() const { return axes_[0].stride == 0 ? count_ / axes_[0].size : count_; }

  // How often the output has each input element that it has at all.
  int64_t CountCopies() const;

  // The length of the input range of the inner loops that leave no gap longer than `max_gap`.
  int64_t GetDenseExtent(int64_t max_gap) const;

  // The shortest input range that must be in memory at once for the output to be produced in linear
  // time. Unless `can_reread`, the input is available only once, in order.
  int64_t GetMinWindow(bool can_reread) const;

  // An output range that ends at `output_end`, and the input range that it reads from.
  struct Segment {
    int64_t input_begin = 0;
    int64_t input_end = 0;
    int64_t output_end = 0;
  };

  // The longest segment that contains `position` and has at most `max_input_count` input elements.
  // With at least GetMinWindow(false), successive segments have ascending, disjoint input ranges.
  Segment GetSegment(int64_t position, int64_t max_input_count) const;

  // The end of a range from `begin` of at most `max_count` elements that splits the fewest loops.
  int64_t GetAlignedEnd(int64_t begin, int64_t max_count) const;

 private:
  int64_t offset_ = 0;
  Axes axes_;
  int64_t count_ = 1;
};

// Appends `axis` as the new innermost loop, merged with the previous one if they form one loop.
void AppendAxis(Axis axis, Axes& axes);

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_STRIDED_LAYOUT_H_
