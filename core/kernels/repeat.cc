#include "core/kernels/repeat.h"

#include <algorithm>
#include <array>
#include <ranges>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/repeat.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

#include "core/kernels/lanes-inl.h"
#include "core/kernels/odd_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecast::HWY_NAMESPACE {
namespace {

// These loops avoid memcpy. For a short row the call costs more than the copy; and for a long
// one, on AMD, it is eight times slower if the distance is just over a multiple of 4 KiB.

constexpr RowBytes kBytes;
constexpr int64_t kVector = hn::MaxLanes(kBytes);

void Copy(const std::byte* in, int64_t size, std::byte* out) {
  constexpr hn::ScalableTag<uint8_t> kWidest;
  constexpr int64_t kStep = hn::MaxLanes(kWidest);
  if (size < kStep) {
    std::copy_n(in, size, out);
    return;
  }
  for (int64_t i = 0; i < size - kStep; i += kStep) StoreLanes(LoadLanes(kWidest, in, i), out, i);
  StoreLanes(LoadLanes(kWidest, in, size - kStep), out, size - kStep);
}

// Repeats the first `size` bytes, if they are one lane, until `total` bytes are filled.
bool TryFill(std::byte* data, int64_t size, int64_t total) {
  if (size > 8 || (size & (size - 1)) != 0 || total < kVector) return false;
  uint64_t pattern = 0;
  for (int64_t byte = 0; byte < 8; ++byte)
    pattern |= std::to_integer<uint64_t>(data[byte & (size - 1)]) << (8 * byte);
  const auto repeats = hn::BitCast(kBytes, hn::Set(hn::Repartition<uint64_t, RowBytes>(), pattern));
  for (int64_t i = 0; i < total - kVector; i += kVector) StoreLanes(repeats, data, i);
  StoreLanes(repeats, data, total - kVector);
  return true;
}

// In the next two, each store overwrites the excess of the one before.

// One shuffle turns as many rows as fit into a vector of their repeats.
int64_t ShuffleRows(const std::byte* in, int64_t rows, int64_t size, int64_t times,
                    std::byte* out) {
  const int64_t out_size = size * times;
  const int64_t group = std::max<int64_t>(1, std::min(kVector / out_size, kBlock / size));
  std::array<uint8_t, kVector> sources{};
  for (int64_t i = 0, row = 0; row < group; ++row) {
    for (int64_t repeat = 0; repeat < times && i < kVector; ++repeat) {
      for (int64_t byte = 0; byte < size && i < kVector; ++byte) {
        sources[i++] = static_cast<uint8_t>(row * size + byte);
      }
    }
  }
  const auto shuffle = hn::LoadU(kBytes, sources.data());
  const int64_t step = kVector / size * size;

  int64_t row = 0;
  for (; row + group <= rows; row += group, in += group * size, out += group * out_size) {
    const auto repeats =
        hn::TableLookupBytes(hn::LoadDup128(kBytes, reinterpret_cast<const uint8_t*>(in)), shuffle);
    int64_t i = 0;
    for (; i + kVector < group * out_size; i += step) StoreLanes(repeats, out, i);
    StoreLanes(repeats, out, i);
  }
  return row;
}

// With kVectors, a row has that many, which saves a loop.
template <int64_t kVectors = 0>
int64_t CopyRows(const std::byte* in, int64_t rows, int64_t size, int64_t times, std::byte* out) {
  const int64_t length = kVectors > 0 ? kVectors * kVector : size;
  for (int64_t row = 0; row < rows; ++row, in += size) {
    const auto first = LoadLanes(kBytes, in, 0);
    for (int64_t repeat = 0; repeat < times; ++repeat, out += size) {
      StoreLanes(first, out, 0);
      for (int64_t i = kVector; i < length; i += kVector)
        StoreLanes(LoadLanes(kBytes, in, i), out, i);
    }
  }
  return rows;
}

// Leaves the first few rows, up to one that starts at the best-aligned address, to RepeatRows.
int64_t RepeatOddRows(const std::byte* in, int64_t rows, int64_t size, int64_t times,
                      std::byte* out) {
  const int64_t period = OddRows::GetPeriod(size, times);
  const auto misalignment = [&](int64_t row) {
    return reinterpret_cast<uintptr_t>(out + row * size * times) % OddRows::kWidth;
  };
  const auto starts = std::views::iota(OddRows::kRowsBefore, OddRows::kRowsBefore + period);
  const int64_t first = *std::ranges::min_element(starts, {}, misalignment);
  const int64_t periods = (rows - first) / period;
  RepeatRows(in, first, size, times, out);
  OddRows(size, times).Write(in + first * size, periods, out + first * size * times);
  return first + periods * period;
}

auto* SelectRowWriter(int64_t rows, int64_t size, int64_t times) {
  if (OddRows::IsApplicable(rows, size, times)) return RepeatOddRows;
  if (size <= kBlock) return ShuffleRows;
  if (size <= kVector) return CopyRows<1>;
  if (size <= 2 * kVector) return CopyRows<2>;
  return CopyRows<>;
}

// Does as many of the first rows as it can without passing either end, and returns how many.
int64_t RepeatFirstRows(const std::byte* in, int64_t rows, int64_t size, int64_t times,
                        std::byte* out) {
  const int64_t safe_rows = rows - (kVector + size - 1) / size;
  if (safe_rows <= 0) return 0;
  return SelectRowWriter(rows, size, times)(in, safe_rows, size, times, out);
}

}  // namespace
}  // namespace tilecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecast {

HWY_EXPORT(Copy);
HWY_EXPORT(TryFill);
HWY_EXPORT(RepeatFirstRows);

void RepeatInPlace(std::byte* data, int64_t size, int64_t times) {
  // The source doubles only while it fits the L1 cache.
  constexpr int64_t kMaxSourceBytes = 8192;
  const int64_t total = size * times;
  if (HWY_DYNAMIC_DISPATCH(TryFill)(data, size, total)) return;
  for (int64_t filled = size; filled < total;) {
    const int64_t n = std::min(size, total - filled);
    HWY_DYNAMIC_DISPATCH(Copy)(data, n, data + filled);
    filled += n;
    if (filled <= kMaxSourceBytes) size = filled;
  }
}

void RepeatRows(const std::byte* in, int64_t rows, int64_t size, int64_t times, std::byte* out) {
  // Doubling in place is faster only for a short row that is repeated very often.
  const bool doubles = size < 256 && size * times > 4096;
  int64_t row = doubles ? 0 : HWY_DYNAMIC_DISPATCH(RepeatFirstRows)(in, rows, size, times, out);
  for (; row < rows; ++row) {
    std::byte* repeats = out + row * size * times;
    std::copy_n(in + row * size, size, repeats);
    RepeatInPlace(repeats, size, times);
  }
}

}  // namespace tilecast
#endif
