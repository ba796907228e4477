// Repeats short rows whose length is not a multiple of four bytes.
//
// A store at such an address takes AMD's cores more than twice as long as another. So instead of
// storing each repeat where it starts, this assembles each aligned vector of the output from
// the input. The pattern repeats after at most 32 rows, and is computed once.

// Highway includes this file once per target.
#if defined(TILECAST_CORE_KERNELS_ODD_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECAST_CORE_KERNELS_ODD_ROWS_INL_H_
#undef TILECAST_CORE_KERNELS_ODD_ROWS_INL_H_
#else
#define TILECAST_CORE_KERNELS_ODD_ROWS_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "core/kernels/repeat.h"
#include "hwy/highway.h"

#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecast::HWY_NAMESPACE {

inline constexpr int64_t kBlock = 16;  // A byte shuffle reads from one block of this size.

// Rows start anywhere, and an unaligned store of 64 bytes would always straddle two cache lines.
using RowBytes = hn::CappedTag<uint8_t, 32>;

class OddRows {
 public:
  static constexpr int64_t kWidth = hn::MaxLanes(RowBytes());
  static constexpr int64_t kRowsBefore = 2;

  // Offsets must fit a byte, the plan must be small, and there must be enough rows to amortize it.
  static bool IsApplicable(int64_t rows, int64_t size, int64_t times) {
    return size % 4 != 0 && size < 128 && size * times <= 1024 && rows >= 1024;
  }

  // The rows after which the output is at the start of a vector again.
  static int64_t GetPeriod(int64_t size, int64_t times) {
    return kWidth / std::gcd(kWidth, size * times);
  }

  OddRows(int64_t size, int64_t times)
      : size_(size), period_(GetPeriod(size, times)), pieces_(period_ * size * times / kWidth) {
    // Repeating bytes that count up shows where each byte of the output comes from, modulo 256.
    std::vector<std::byte> counting(period_ * size);
    for (size_t i = 0; i < counting.size(); ++i) counting[i] = static_cast<std::byte>(i);
    std::vector<std::byte> sources(counting.size() * times);
    RepeatRows(counting.data(), period_, size, times, sources.data());

    const int64_t step = size <= kBlock ? kBlock : kWidth;
    for (int64_t row = 0, at = 0; row < period_; ++row) {
      for (; at < (row + 1) * size * times; at += step) {
        PlanPiece(&sources[at], row * size, pieces_[at / kWidth], at % kWidth / kBlock);
      }
    }
  }

  // Reads from kRowsBefore rows before `in`, to a vector past the last row.
  void Write(const std::byte* in, int64_t periods, std::byte* out) const {
    if (size_ <= kBlock) return WriteAs<kByShuffle>(in, periods, out);
    size_ < kWidth ? WriteAs<2>(in, periods, out) : WriteAs<1>(in, periods, out);
  }

 private:
  using Block = hn::Full128<uint8_t>;
  static constexpr int kByShuffle = 0;

  // One vector of output. If a row fits a block, each block is a shuffle of the input at `from`.
  // Otherwise the vector is the input at `from[0]`, but for where a row starts over: `lanes` says
  // how far back each byte then lies.
  struct Piece {
    std::array<std::byte, kWidth> lanes;
    std::array<int32_t, 2> from;
  };

  void PlanPiece(const std::byte* sources, int64_t row_start, Piece& piece, int64_t block) const {
    if (size_ <= kBlock) {
      const auto in_row = LoadLanes(Block(), sources, 0) - SetBits(Block(), row_start);
      const uint8_t first = hn::ReduceMin(Block(), in_row);
      piece.from[block] = static_cast<int32_t>(row_start + first);
      StoreLanes(in_row - hn::Set(Block(), first), piece.lanes.data(), block * kBlock);
    } else {
      const auto in_row = LoadLanes(RowBytes(), sources, 0) - SetBits(RowBytes(), row_start);
      const uint8_t first = hn::GetLane(in_row);
      piece.from[0] = static_cast<int32_t>(row_start + first);
      StoreLanes(hn::Iota(RowBytes(), first) - in_row, piece.lanes.data(), 0);
    }
  }

  template <class D>
  static HWY_INLINE hn::Vec<D> LoadBlocks(D d, const std::byte* in, const Piece& piece) {
    const auto lower = LoadLanes(Block(), in + piece.from[0], 0);
    if constexpr (hn::MaxLanes(d) == kBlock) {
      return lower;
    } else {
      return hn::Combine(d, LoadLanes(Block(), in + piece.from[1], 0), lower);
    }
  }

  // kRestarts is how often a row can start over within a vector, or kByShuffle.
  template <int kRestarts>
  void WriteAs(const std::byte* in, int64_t periods, std::byte* out) const {
    const RowBytes d;
    const int64_t size = size_;
    const int64_t in_stride = period_ * size;
    const int64_t out_stride = std::ssize(pieces_) * kWidth;
    // A piece stays in registers for as many periods as the L1 cache holds.
    const int64_t batch_size = std::max<int64_t>(4, 8192 / out_stride);
    for (int64_t begin = 0; begin < periods; begin += batch_size) {
      const int64_t count = std::min(batch_size, periods - begin);
      std::byte* piece_out = out + begin * out_stride;
      for (const Piece piece : pieces_) {
        const auto lanes = LoadLanes(d, piece.lanes.data(), 0);
        const std::byte* rows = in + begin * in_stride;
        std::byte* to = std::exchange(piece_out, piece_out + kWidth);
        for (int64_t i = 0; i < count; ++i, rows += in_stride, to += out_stride) {
          const std::byte* from = rows + piece.from[0];
          auto v = kRestarts == kByShuffle ? hn::TableLookupBytes(LoadBlocks(d, rows, piece), lanes)
                                           : LoadLanes(d, from, 0);
          for (int n = 1; n <= kRestarts; ++n) {
            v = hn::IfThenElse(lanes == SetBits(d, n * size), LoadLanes(d, from - n * size, 0), v);
          }
          StoreLanes(v, to, 0);
        }
      }
    }
  }

  int64_t size_;
  int64_t period_;
  std::vector<Piece> pieces_;
};

}  // namespace tilecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TILECAST_CORE_KERNELS_ODD_ROWS_INL_H_
