#include "core/kernels/strided_copy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "core/kernels/permute.h"
#include "core/kernels/repeat.h"

namespace tilecast {
namespace {

using AxisSpan = std::span<const Axis>;

constexpr int64_t kScratchBytes = 8192;

int64_t CountIterations(AxisSpan axes) {
  int64_t count = 1;
  for (const Axis& axis : axes) count *= axis.size;
  return count;
}

void AppendAxes(AxisSpan more, Axes& axes) {
  for (const Axis& axis : more) AppendAxis(axis, axes);
}

// Splits a range of the output into boxes, which have whole iterations of every axis, and a box
// into repeats and a permutation.
class StridedCopier {
 public:
  explicit StridedCopier(int64_t element_size) : element_size_(element_size) {}

  // Writes [begin, end) of the output of `axes`, whose first element is at position `offset` of
  // `in`. That position may lie outside the memory, if `begin` is not 0.
  void CopyRange(AxisSpan axes, const std::byte* in, int64_t offset, int64_t begin, int64_t end,
                 std::byte* out) const {
    const AxisSpan inner = axes.subspan(1);
    const int64_t inner_count = CountIterations(inner);
    while (begin < end) {
      const int64_t iteration_offset = offset + begin / inner_count * axes[0].stride;
      const int64_t skipped = begin % inner_count;
      const int64_t whole_iterations = skipped == 0 ? (end - begin) / inner_count : 0;
      int64_t copied = whole_iterations * inner_count;
      if (whole_iterations > 0) {
        Axes box;
        AppendAxis({whole_iterations, axes[0].stride}, box);
        AppendAxes(inner, box);
        CopyBox(box, in + iteration_offset * element_size_, out);
      } else {
        copied = std::min(inner_count - skipped, end - begin);
        CopyRange(inner, in, iteration_offset, skipped, skipped + copied, out);
      }
      begin += copied;
      out += copied * element_size_;
    }
  }

 private:
  int64_t CountBytes(AxisSpan axes) const { return CountIterations(axes) * element_size_; }

  static bool IsContiguous(AxisSpan axes) {
    return axes.empty() || (axes.size() == 1 && axes[0].stride == 1);
  }

  void CopyBox(AxisSpan axes, const std::byte* in, std::byte* out) const {
    const size_t repeat_depth = std::ranges::find(axes, 0, &Axis::stride) - axes.begin();
    if (IsContiguous(axes)) {
      std::memcpy(out, in, CountBytes(axes));
    } else if (repeat_depth == axes.size()) {
      CopyPermuted(axes, element_size_, in, out);
    } else if (repeat_depth == 0) {
      CopyBox(axes.subspan(1), in, out);
      RepeatInPlace(out, CountBytes(axes.subspan(1)), axes[0].size);
    } else {
      CopyRepeatedRows(axes, repeat_depth, in, out);
    }
  }

  // A row is the output of the axes inside `axes[repeat_depth]`, which repeats it.
  void CopyRepeatedRows(AxisSpan axes, size_t repeat_depth, const std::byte* in,
                        std::byte* out) const {
    const Axis& outer = axes[0];
    const AxisSpan middle = axes.subspan(1, repeat_depth - 1);
    const AxisSpan row = axes.subspan(repeat_depth + 1);
    const int64_t times = axes[repeat_depth].size;
    const int64_t row_bytes = CountBytes(row);
    if (middle.empty() && IsContiguous(row) && outer.stride * element_size_ == row_bytes) {
      return RepeatRows(in, outer.size, row_bytes, times, out);
    }

    const int64_t rows_per_iteration = CountIterations(middle);
    const int64_t iteration_bytes = rows_per_iteration * row_bytes;
    if (iteration_bytes > kScratchBytes / 8) {
      for (int64_t i = 0; i < outer.size; ++i) {
        CopyBox(axes.subspan(1), in + i * outer.stride * element_size_,
                out + i * iteration_bytes * times);
      }
      return;
    }

    // Short rows are gathered in one pass and repeated in another, to spare a descent for each.
    std::array<std::byte, kScratchBytes> scratch;
    const int64_t batch_size = kScratchBytes / iteration_bytes;
    for (int64_t i = 0; i < outer.size; i += batch_size) {
      const int64_t count = std::min(batch_size, outer.size - i);
      Axes rows;
      AppendAxis({count, outer.stride}, rows);
      AppendAxes(middle, rows);
      AppendAxes(row, rows);
      CopyBox(rows, in + i * outer.stride * element_size_, scratch.data());
      RepeatRows(scratch.data(), count * rows_per_iteration, row_bytes, times,
                 out + i * iteration_bytes * times);
    }
  }

  int64_t element_size_;
};

}  // namespace

void CopyStrided(const StridedLayout& layout, InputRange input, int64_t begin, int64_t end,
                 std::byte* out) {
  StridedCopier(input.element_size)
      .CopyRange(layout.axes(), input.data, layout.offset() - input.begin, begin, end, out);
}

}  // namespace tilecast
