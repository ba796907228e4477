// The loops of permute_loops.h that shuffle vectors.

#include <algorithm>
#include <array>

#include "core/kernels/permute_loops.h"
#include "hwy/cache_control.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/permute_vector.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecast::HWY_NAMESPACE {
namespace {

// Rows start at any address, where a vector of 64 bytes would always straddle two cache lines.
template <class T>
using RowTag = hn::CappedTag<T, 32 / sizeof(T)>;

template <class Use>
HWY_INLINE void DispatchOnLaneSize(int64_t size, const Use& use) {
  if (size == 1) return use(uint8_t{});
  if (size == 2) return use(uint16_t{});
  size == 4 ? use(uint32_t{}) : use(uint64_t{});
}

// Transposes one square tile in each block of the vectors. Block b takes the b-th group of columns.
template <class D>
HWY_INLINE void TransposeTiles(D d, const std::byte* in, int64_t in_stride, std::byte* out,
                               int64_t out_stride) {
  using T = hn::TFromD<D>;
  constexpr int64_t kSize = kShuffleBytes / sizeof(T);
  const hn::Full128<T> block;
  std::array<hn::Vec<D>, kSize> vectors;
  HWY_UNROLL(16)
  for (int64_t i = 0; i < kSize; ++i) {
    const auto lower = LoadLanes(block, in + i * in_stride, 0);
    if constexpr (hn::MaxLanes(D()) == kSize) {
      vectors[i] = lower;
    } else {
      vectors[i] = hn::Combine(d, LoadLanes(block, in + (kSize + i) * in_stride, 0), lower);
    }
  }
  // Each perfect shuffle rotates the bits of (vector, lane) by one, so log2(kSize) swap the two.
  HWY_UNROLL(4)
  for (int64_t round = 1; round < kSize; round *= 2) {
    const auto previous = vectors;
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kSize / 2; ++i) {
      vectors[2 * i] = hn::InterleaveLower(d, previous[i], previous[i + kSize / 2]);
      vectors[2 * i + 1] = hn::InterleaveUpper(d, previous[i], previous[i + kSize / 2]);
    }
  }
  HWY_UNROLL(16)
  for (int64_t i = 0; i < kSize; ++i) StoreLanes(vectors[i], out + i * out_stride, 0);
}

template <class D>
void TransposeByTiles(D d, const Plane plane, const std::byte* in, std::byte* out) {
  constexpr int64_t kUnitSize = sizeof(hn::TFromD<D>);
  constexpr int64_t kTileRows = kShuffleBytes / kUnitSize;
  constexpr int64_t kTileColumns = hn::MaxLanes(D());
  // A block uses whole cache lines of the input and the output, and few enough to stay in cache.
  constexpr int64_t kBlockRows = 256 / kUnitSize;
  constexpr int64_t kBlockColumns = std::max<int64_t>(64 / kUnitSize, 16);
  const int64_t in_stride = plane.columns.in_stride;
  const int64_t out_stride = plane.rows.out_stride;
  const int64_t row_count = plane.rows.size;
  const int64_t column_count = plane.columns.size;

  for (int64_t block_row = 0; block_row < row_count; block_row += kBlockRows) {
    const int64_t row_end = std::min(block_row + kBlockRows, row_count);
    for (int64_t block_column = 0; block_column < column_count; block_column += kBlockColumns) {
      const int64_t column_end = std::min(block_column + kBlockColumns, column_count);
      for (int64_t r = block_row; r < row_end; r += kTileRows) {
        const int64_t row = std::min(r, row_count - kTileRows);  // The last tiles overlap.
        for (int64_t c = block_column; c < column_end; c += kTileColumns) {
          const int64_t column = std::min(c, column_count - kTileColumns);
          TransposeTiles(d, in + row * kUnitSize + column * in_stride, in_stride,
                         out + row * out_stride + column * kUnitSize, out_stride);
        }
      }
    }
  }
}

void TransposePlaneForTarget(const Plane& plane, const std::byte* in, std::byte* out) {
  DispatchOnLaneSize(plane.unit_size, [&]<class T>(T) HWY_ATTR {
    if (plane.columns.size >= static_cast<int64_t>(hn::MaxLanes(RowTag<T>()))) {
      TransposeByTiles(RowTag<T>(), plane, in, out);
    } else {
      TransposeByTiles(hn::Full128<T>(), plane, in, out);
    }
  });
}

// Highway's interleaved loads and stores are unaligned, though they take typed pointers.
template <class T, int64_t kChannels>
void Deinterleave(const Plane plane, const std::byte* in, std::byte* out) {
  const RowTag<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  // Unless all channels are copied, the last column may end before the channels do.
  const int64_t vector_columns = plane.columns.size - (plane.rows.size < kChannels ? 1 : 0);
  for (int64_t c = 0; c < vector_columns; c += kLanes) {
    const int64_t column = std::min(c, vector_columns - kLanes);
    const auto* from = reinterpret_cast<const T*>(in + column * kChannels * sizeof(T));
    std::array<hn::Vec<RowTag<T>>, kChannels> v;
    if constexpr (kChannels == 2) hn::LoadInterleaved2(d, from, v[0], v[1]);
    if constexpr (kChannels == 3) hn::LoadInterleaved3(d, from, v[0], v[1], v[2]);
    if constexpr (kChannels == 4) hn::LoadInterleaved4(d, from, v[0], v[1], v[2], v[3]);
    HWY_UNROLL(4)
    for (int64_t row = 0; row < kChannels; ++row) {
      if (row < plane.rows.size) StoreLanes(v[row], out + row * plane.rows.out_stride, column);
    }
  }
  if (vector_columns == plane.columns.size) return;
  for (int64_t row = 0; row < plane.rows.size; ++row) {
    std::copy_n(in + (vector_columns * kChannels + row) * sizeof(T), sizeof(T),
                out + row * plane.rows.out_stride + vector_columns * sizeof(T));
  }
}

void DeinterleavePlaneForTarget(const Plane& plane, const std::byte* in, std::byte* out) {
  DispatchOnLaneSize(plane.unit_size, [&]<class T>(T) HWY_ATTR {
    switch (plane.columns.in_stride / plane.unit_size) {
      case 2: return Deinterleave<T, 2>(plane, in, out);
      case 3: return Deinterleave<T, 3>(plane, in, out);
      default: return Deinterleave<T, 4>(plane, in, out);
    }
  });
}

template <class T, int64_t kChannels>
void Interleave(const Plane plane, const std::byte* in, std::byte* out) {
  const RowTag<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  for (int64_t r = 0; r < plane.rows.size; r += kLanes) {
    const int64_t row = std::min(r, plane.rows.size - kLanes);
    const auto load = [&](int64_t channel) TILECAST_IN_LOOP {
      return LoadLanes(d, in + channel * plane.columns.in_stride, row);
    };
    auto* to = reinterpret_cast<T*>(out + row * kChannels * sizeof(T));
    if constexpr (kChannels == 2) hn::StoreInterleaved2(load(0), load(1), d, to);
    if constexpr (kChannels == 3) hn::StoreInterleaved3(load(0), load(1), load(2), d, to);
    if constexpr (kChannels == 4) hn::StoreInterleaved4(load(0), load(1), load(2), load(3), d, to);
  }
}

void InterleavePlaneForTarget(const Plane& plane, const std::byte* in, std::byte* out) {
  DispatchOnLaneSize(plane.unit_size, [&]<class T>(T) HWY_ATTR {
    switch (plane.columns.size) {
      case 2: return Interleave<T, 2>(plane, in, out);
      case 3: return Interleave<T, 3>(plane, in, out);
      default: return Interleave<T, 4>(plane, in, out);
    }
  });
}

void ShuffleCellsForTarget(const CellShuffle& shuffle, const std::byte* in, std::byte* out) {
  const CopyLoop rows = shuffle.rows;
  const CopyLoop cells = shuffle.cells;
  const int64_t group = shuffle.cells_per_block;
  const int64_t block_count = (cells.size + group - 1) / group;
  const int64_t in_step = group * cells.in_stride;
  const int64_t out_step = group * cells.out_stride;
  const int64_t block_offset = cells.in_stride < 0 ? (group - 1) * cells.in_stride : 0;
  const int64_t max_in_offset = std::ssize(shuffle.input) - kShuffleBytes;
  const hn::Full128<uint8_t> d;
  const auto sources = hn::LoadU(d, shuffle.block_sources.data());

  for (int64_t row = 0; row < rows.size; ++row) {
    const std::byte* row_in = in + row * rows.in_stride;
    std::byte* row_out = out + row * rows.out_stride;
    const auto is_within_bounds = [&](int64_t block) {
      const int64_t in_offset = (row_in - shuffle.input.data()) + block * in_step + block_offset;
      return in_offset >= 0 && in_offset <= max_in_offset &&
             block * out_step + kShuffleBytes <= shuffle.output_end - row_out;
    };
    const auto copy_by_bytes = [&](int64_t first, int64_t limit) {
      for (int64_t cell = first * group; cell < std::min(limit * group, cells.size); ++cell) {
        for (int64_t byte = 0; byte < cells.out_stride; ++byte) {
          row_out[cell * cells.out_stride + byte] =
              row_in[cell * cells.in_stride + shuffle.cell_sources[byte]];
        }
      }
    };
    int64_t begin = 0;
    int64_t end = block_count;
    while (begin < end && !is_within_bounds(begin)) ++begin;
    while (begin < end && !is_within_bounds(end - 1)) --end;

    copy_by_bytes(0, begin);
    HWY_UNROLL(4)
    for (int64_t block = begin; block < end; ++block) {
      const std::byte* from = row_in + (block * in_step + block_offset);
      // The hardware prefetcher does not follow rows that are read backward one after another.
      if (in_step < 0) hwy::Prefetch(from + rows.in_stride);
      StoreLanes(hn::TableLookupBytes(LoadLanes(d, from, 0), sources), row_out + block * out_step,
                 0);
    }
    copy_by_bytes(end, block_count);
  }
}

}  // namespace
}  // namespace tilecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecast {

HWY_EXPORT(TransposePlaneForTarget);
HWY_EXPORT(DeinterleavePlaneForTarget);
HWY_EXPORT(InterleavePlaneForTarget);
HWY_EXPORT(ShuffleCellsForTarget);

void TransposePlane(const Plane& plane, const std::byte* in, std::byte* out) {
  HWY_DYNAMIC_DISPATCH(TransposePlaneForTarget)(plane, in, out);
}

void DeinterleavePlane(const Plane& plane, const std::byte* in, std::byte* out) {
  HWY_DYNAMIC_DISPATCH(DeinterleavePlaneForTarget)(plane, in, out);
}

void InterleavePlane(const Plane& plane, const std::byte* in, std::byte* out) {
  HWY_DYNAMIC_DISPATCH(InterleavePlaneForTarget)(plane, in, out);
}

void ShuffleCells(const CellShuffle& shuffle, const std::byte* in, std::byte* out) {
  HWY_DYNAMIC_DISPATCH(ShuffleCellsForTarget)(shuffle, in, out);
}

}  // namespace tilecast
#endif
