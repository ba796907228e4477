// The loops of permute_loops.h that move one unit at a time.

#include <algorithm>
#include <cstring>

#include "core/kernels/permute_loops.h"

namespace tilecast {
namespace {

// A unit of kMove to 2 * kMove bytes takes one or two moves of a constant size, which may overlap.
// With a kMove of 0, it has any size.
template <int64_t kMove, bool kIsExact>
struct UnitMover {
  int64_t size;

  void operator()(const std::byte* in, std::byte* out) const {
    std::memcpy(out, in, kMove > 0 ? kMove : size);
    if constexpr (!kIsExact) std::memcpy(out + size - kMove, in + size - kMove, kMove);
  }
};

template <int64_t kMove = 1, class Use>
void DispatchOnUnitSize(int64_t size, const Use& use) {
  if constexpr (kMove > 32) {
    use(UnitMover<0, true>{size});
  } else if (size == kMove) {
    use(UnitMover<kMove, true>{size});
  } else if (size < 2 * kMove) {
    use(UnitMover<kMove, false>{size});
  } else {
    DispatchOnUnitSize<2 * kMove>(size, use);
  }
}

template <class Mover>
void CopyBlock(CopyLoop outer, CopyLoop inner, Mover move, const std::byte* in, std::byte* out) {
  for (int64_t i = 0; i < outer.size; ++i) {
    const std::byte* from = in + i * outer.in_stride;
    std::byte* to = out + i * outer.out_stride;
#pragma GCC unroll 4
    for (int64_t k = 0; k < inner.size; ++k)
      move(from + k * inner.in_stride, to + k * inner.out_stride);
  }
}

}  // namespace

void CopyPlane(const Plane& plane, const std::byte* in, std::byte* out) {
  // Within a block, each cache line of the input is used again before it is evicted.
  constexpr int64_t kBlockSize = 32;
  const CopyLoop rows = plane.rows;
  const CopyLoop columns = plane.columns;
  const int64_t block_rows = kBlockSize * std::max<int64_t>(1, kBlockSize / columns.size);
  const int64_t block_columns =
      rows.size == 1 ? columns.size : kBlockSize * std::max<int64_t>(1, kBlockSize / rows.size);
  DispatchOnUnitSize(plane.unit_size, [&](auto move) {
    for (int64_t row = 0; row < rows.size; row += block_rows) {
      for (int64_t column = 0; column < columns.size; column += block_columns) {
        CopyLoop outer = rows;
        CopyLoop inner = columns;
        outer.size = std::min(block_rows, rows.size - row);
        inner.size = std::min(block_columns, columns.size - column);
        if (2 * inner.size < outer.size) std::swap(outer, inner);
        CopyBlock(outer, inner, move, in + row * rows.in_stride + column * columns.in_stride,
                  out + row * rows.out_stride + column * columns.out_stride);
      }
    }
  });
}

void GatherUnits(const CopyLoop& loop, std::span<const int64_t> offsets, int64_t unit_size,
                 const std::byte* in, std::byte* out) {
  DispatchOnUnitSize(unit_size, [=](auto move) {
    std::byte* to = out;
    for (int64_t i = 0; i < loop.size; ++i) {
      const std::byte* from = in + i * loop.in_stride;
      for (const int64_t offset : offsets) {
        move(from + offset, to);
        to += move.size;
      }
    }
  });
}

}  // namespace tilecast
