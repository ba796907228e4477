#include "core/kernels/permute.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <ranges>

#include "absl/container/inlined_vector.h"
#include "core/kernels/permute_loops.h"

namespace tilecast {
namespace {

using CopyLoops = absl::InlinedVector<CopyLoop, 6>;
using LoopSpan = std::span<const CopyLoop>;
using Offsets = absl::InlinedVector<int64_t, 256>;

template <class Copy>
void RunLoops(LoopSpan loops, const std::byte* in, std::byte* out, const Copy& copy) {
  if (loops.empty()) return copy(in, out);
  const CopyLoop loop = loops.front();
  for (int64_t i = 0; i < loop.size; ++i) {
    RunLoops(loops.subspan(1), in + i * loop.in_stride, out + i * loop.out_stride, copy);
  }
}

// The input offset of each iteration of `loops`, in the order of the output.
Offsets ListOffsets(LoopSpan loops) {
  Offsets offsets = {0};
  for (const CopyLoop& loop : loops | std::views::reverse) {
    const size_t inner_count = offsets.size();
    for (int64_t i = 1; i < loop.size; ++i) {
      for (size_t k = 0; k < inner_count; ++k) offsets.push_back(offsets[k] + i * loop.in_stride);
    }
  }
  return offsets;
}

bool IsLaneSize(int64_t size) {
  return size <= 8 && std::has_single_bit(static_cast<size_t>(size));
}

bool IsChannelCount(int64_t count) { return count >= 2 && count <= 4; }

class Permutation {
 public:
  Permutation(std::span<const Axis> axes, int64_t element_size, const std::byte* in, std::byte* out)
      : unit_size_(element_size), in_(in), out_(out) {
    if (axes.back().stride == 1) {
      unit_size_ *= axes.back().size;
      axes = axes.first(axes.size() - 1);
    }
    loops_.resize(axes.size());
    int64_t out_stride = unit_size_;
    for (size_t depth = axes.size(); depth-- > 0;) {
      loops_[depth] = {axes[depth].size, axes[depth].stride * element_size, out_stride};
      out_stride *= axes[depth].size;
    }
  }

  // Tries the strategies from the fastest to the most general.
  void Copy() const {
    if (!TryVectorPlanes() && !TryShuffle() && !TryScalarPlanes()) CopyByOffsets();
  }

 private:
  // Below this many units, the call for a plane costs more than its copy.
  static constexpr int64_t kMinPlaneUnits = 64;

  std::span<const std::byte> GetInputRange() const {
    const std::byte* begin = in_;
    const std::byte* end = in_ + unit_size_;
    for (const CopyLoop& loop : loops_)
      (loop.in_stride < 0 ? begin : end) += (loop.size - 1) * loop.in_stride;
    return {begin, end};
  }

  // The loop, other than the last, along which the input is closest to contiguous.
  size_t FindRowLoop() const {
    const auto get_distance = [](const CopyLoop& loop) { return std::abs(loop.in_stride); };
    return std::ranges::min_element(loops_.begin(), loops_.end() - 1, {}, get_distance) -
           loops_.begin();
  }

  // Calls `copy_plane` on the plane of `loops_[row_depth]` and the last loop, for all other loops.
  // The plane has a single row if both are the same. Its rows ascend in the input.
  void CopyPlanes(size_t row_depth, decltype(&CopyPlane) copy_plane) const {
    Plane plane = {{1, unit_size_, 0}, loops_.back(), unit_size_};
    CopyLoops outer(loops_.begin(), loops_.end() - 1);
    if (row_depth < outer.size()) {
      plane.rows = outer[row_depth];
      outer.erase(outer.begin() + row_depth);
    }
    const CopyLoop rows = plane.rows;
    const int64_t first_row = rows.in_stride < 0 ? rows.size - 1 : 0;
    if (first_row > 0) plane.rows = {rows.size, -rows.in_stride, -rows.out_stride};
    RunLoops(outer, in_ + first_row * rows.in_stride, out_ + first_row * rows.out_stride,
             [&](const std::byte* in, std::byte* out) { copy_plane(plane, in, out); });
  }

  bool TryVectorPlanes() const {
    if (!IsLaneSize(unit_size_)) return false;
    const size_t column_depth = loops_.size() - 1;
    const size_t row_depth = FindRowLoop();
    const CopyLoop& rows = loops_[row_depth];
    const CopyLoop& columns = loops_.back();
    const bool has_rows = row_depth != column_depth && std::abs(rows.in_stride) == unit_size_;
    const int64_t tile_size = kShuffleBytes / unit_size_;
    const int64_t channel_count = columns.in_stride / unit_size_;

    if (columns.size >= kMinPlaneUnits && columns.in_stride % unit_size_ == 0 &&
        IsChannelCount(channel_count)) {
      CopyPlanes(has_rows ? row_depth : column_depth, DeinterleavePlane);
    } else if (has_rows && rows.size >= kMinPlaneUnits && rows.in_stride > 0 &&
               row_depth + 1 == column_depth && IsChannelCount(columns.size)) {
      CopyPlanes(row_depth, InterleavePlane);
    } else if (has_rows && std::min(rows.size, columns.size) >= tile_size &&
               rows.size * columns.size >= kMinPlaneUnits) {
      CopyPlanes(row_depth, TransposePlane);
    } else {
      return false;
    }
    return true;
  }

  // For short inner loops that stay within a few bytes, as from RGB to BGR, and for reversals.
  bool TryShuffle() const {
    // A cell is one iteration of `loops_[depth]`: as much as fits a block.
    size_t depth = loops_.size() - 1;
    int64_t extent = unit_size_;
    for (; depth > 0; --depth) {
      const int64_t reach = (loops_[depth].size - 1) * std::abs(loops_[depth].in_stride);
      if (extent + reach > kShuffleBytes) break;
      extent += reach;
    }
    const CopyLoop& loop = loops_[depth];
    const int64_t cell_size = loop.out_stride;
    if (extent > kShuffleBytes || loop.size * cell_size < kShuffleBytes) return false;
    const int64_t distance = std::abs(loop.in_stride);
    const int64_t cell_count =
        std::min(kShuffleBytes / cell_size, (kShuffleBytes - extent) / distance + 1);
    if (cell_count * cell_size == unit_size_ &&
        std::has_single_bit(static_cast<size_t>(unit_size_))) {
      return false;  // One plain move does as much.
    }

    const Offsets offsets = ListOffsets(LoopSpan(loops_).subspan(depth + 1));
    const int64_t lowest_offset = std::ranges::min(offsets);
    CellShuffle shuffle = {.rows = depth > 0 ? loops_[depth - 1] : CopyLoop{1, 0, 0},
                           .cells = loop,
                           .cells_per_block = cell_count,
                           .input = GetInputRange(),
                           .output_end = out_ + loops_[0].size * loops_[0].out_stride};
    for (int64_t byte = 0; byte < cell_size; ++byte) {
      const int64_t source = offsets[byte / unit_size_] - lowest_offset + byte % unit_size_;
      shuffle.cell_sources[byte] = static_cast<uint8_t>(source);
      for (int64_t cell = 0; cell < cell_count; ++cell) {
        const int64_t input_cell = loop.in_stride > 0 ? cell : cell_count - 1 - cell;
        shuffle.block_sources[cell * cell_size + byte] =
            static_cast<uint8_t>(input_cell * distance + source);
      }
    }
    RunLoops(LoopSpan(loops_).first(depth > 0 ? depth - 1 : 0), in_ + lowest_offset, out_,
             [&](const std::byte* in, std::byte* out) { ShuffleCells(shuffle, in, out); });
    return true;
  }

  bool TryScalarPlanes() const {
    const size_t row_depth = FindRowLoop();
    const CopyLoop& rows = loops_[row_depth];
    const CopyLoop& columns = loops_.back();
    const bool transposes = std::abs(rows.in_stride) < std::abs(columns.in_stride);
    if (transposes && rows.size * columns.size >= 4 * kMinPlaneUnits) {
      CopyPlanes(row_depth, CopyPlane);
    } else if (columns.size >= kMinPlaneUnits) {
      CopyPlanes(loops_.size() - 1, CopyPlane);
    } else {
      return false;
    }
    return true;
  }

  // For many short loops, which a table of offsets replaces.
  void CopyByOffsets() const {
    const int64_t max_offset_count = static_cast<int64_t>(Offsets().capacity());
    size_t depth = loops_.size() - 1;
    while (depth > 0 && loops_[depth - 1].out_stride <= max_offset_count * unit_size_) --depth;
    const Offsets offsets = ListOffsets(LoopSpan(loops_).subspan(depth + 1));
    RunLoops(LoopSpan(loops_).first(depth), in_, out_, [&](const std::byte* in, std::byte* out) {
      GatherUnits(loops_[depth], offsets, unit_size_, in, out);
    });
  }

  CopyLoops loops_;  // Over units, outermost first. At least one.
  int64_t unit_size_;
  const std::byte* in_;
  std::byte* out_;
};

}  // namespace

void CopyPermuted(std::span<const Axis> axes, int64_t element_size, const std::byte* in,
                  std::byte* out) {
  Permutation(axes, element_size, in, out).Copy();
}

}  // namespace tilecast
