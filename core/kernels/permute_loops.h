// The inner loops of CopyPermuted. None reads outside the range of input that the copy spans.

#ifndef TILECAST_CORE_KERNELS_PERMUTE_LOOPS_H_
#define TILECAST_CORE_KERNELS_PERMUTE_LOOPS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace tilecast {

// A byte shuffle works within a block of this size on every target.
inline constexpr int64_t kShuffleBytes = 16;

// Strides are in bytes.
struct CopyLoop {
  int64_t size;
  int64_t in_stride;
  int64_t out_stride;
};

// Two loops over units, which are runs of bytes that are contiguous in both the input and the
// output. The output is contiguous along `columns`.
struct Plane {
  CopyLoop rows;
  CopyLoop columns;
  int64_t unit_size;
};

// Any plane.
void CopyPlane(const Plane& plane, const std::byte* in, std::byte* out);

// The next three need units of 1, 2, 4 or 8 bytes that are contiguous in the input along `rows`.

// REQUIRES: both loops cover at least kShuffleBytes.
void TransposePlane(const Plane& plane, const std::byte* in, std::byte* out);

// REQUIRES: the input has 2 to 4 units from one column to the next, and at least as many as rows.
void DeinterleavePlane(const Plane& plane, const std::byte* in, std::byte* out);

// REQUIRES: there are 2 to 4 columns, and the output is contiguous from row to row.
void InterleavePlane(const Plane& plane, const std::byte* in, std::byte* out);

// For each iteration of `loop`, writes the units at `offsets` one after another.
void GatherUnits(const CopyLoop& loop, std::span<const int64_t> offsets, int64_t unit_size,
                 const std::byte* in, std::byte* out);

// GatherUnits for cells whose input and output both fit kShuffleBytes, several cells at a time.
struct CellShuffle {
  CopyLoop rows;
  CopyLoop cells;
  int64_t cells_per_block;
  std::array<uint8_t, kShuffleBytes> cell_sources;   // Of each output byte, within its cell.
  std::array<uint8_t, kShuffleBytes> block_sources;  // The same within a block of cells.

  // A block is longer than its cells. It may read any of the copy's input, and write any output
  // that is not final yet.
  std::span<const std::byte> input;
  const std::byte* output_end;
};

// `in` is the lowest address of the first cell.
void ShuffleCells(const CellShuffle& shuffle, const std::byte* in, std::byte* out);

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_PERMUTE_LOOPS_H_
