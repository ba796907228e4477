// Moving lanes between memory and vectors, and between widths.

// Highway includes this file once per target.
#if defined(TILECAST_CORE_KERNELS_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECAST_CORE_KERNELS_LANES_INL_H_
#undef TILECAST_CORE_KERNELS_LANES_INL_H_
#else
#define TILECAST_CORE_KERNELS_LANES_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "hwy/cache_control.h"
#include "hwy/highway.h"

// For a lambda in a vector loop, which GCC would not always inline.
#define TILECAST_IN_LOOP HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace tilecast::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using BitsOf = hwy::UnsignedFromSize<sizeof(T)>;

// Memory is read and written as bytes, because it is not aligned even to one lane.
template <class D>
HWY_INLINE hn::Vec<D> LoadLanes(D d, const std::byte* data, size_t index) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(data) + index * sizeof(hn::TFromD<D>);
  return hn::BitCast(d, hn::LoadU(hn::Repartition<uint8_t, D>(), bytes));
}

// Reads only `count` of them.
template <class D>
HWY_INLINE hn::Vec<D> LoadPartialLanes(D d, const std::byte* data, size_t index, size_t count) {
  constexpr size_t kSize = sizeof(hn::TFromD<D>);
  const auto* bytes = reinterpret_cast<const uint8_t*>(data) + index * kSize;
  return hn::BitCast(d, hn::LoadN(hn::Repartition<uint8_t, D>(), bytes, count * kSize));
}

template <class V>
HWY_INLINE void StoreLanes(V v, std::byte* data, size_t index) {
  const hn::Repartition<uint8_t, hn::DFromV<V>> d;
  hn::StoreU(hn::BitCast(d, v), d,
             reinterpret_cast<uint8_t*>(data) + index * sizeof(hn::TFromV<V>));
}

template <class D>
HWY_INLINE hn::Vec<D> BroadcastFirstLane(D d, const std::byte* data) {
  hn::TFromD<D> lane;
  std::memcpy(&lane, data, sizeof(lane));
  return hn::Set(d, lane);
}

// For an iteration that reads kBytes at `data`. The hardware prefetcher's distance is too short,
// and it restarts at each page. A loop that reads under 32 bytes is limited by its writes instead.
template <size_t kBytes>
HWY_INLINE void PrefetchAhead(const std::byte* data) {
  constexpr size_t kDistance = 1024;
  for (size_t line = 0; line + 32 <= kBytes; line += 64) hwy::Prefetch(data + line + kDistance);
}

// Writes `count` lanes to `out`, a vector at a time. `compute(load)` returns a vector, for which
// `load(data)` reads the corresponding lanes of any array, padded with zeros after the last.
template <class D, class Compute>
HWY_INLINE void MapLanes(D d, size_t count, std::byte* out, const Compute& compute) {
  constexpr size_t kSize = sizeof(hn::TFromD<D>);
  size_t i = 0;
  const auto load_vector = [&](const std::byte* data)
                               TILECAST_IN_LOOP { return LoadLanes(d, data, i); };
  const auto load_remainder = [&](const std::byte* data) TILECAST_IN_LOOP {
    return LoadPartialLanes(d, data, i, count - i);
  };
  const size_t vector_end = count - count % hn::Lanes(d);
  HWY_UNROLL(4)
  for (; i < vector_end; i += hn::Lanes(d)) StoreLanes(compute(load_vector), out, i);
  if (i == count) return;
  const hn::Repartition<uint8_t, D> bytes;
  hn::StoreN(hn::BitCast(bytes, compute(load_remainder)), bytes,
             reinterpret_cast<uint8_t*>(out) + i * kSize, (count - i) * kSize);
}

// The lane that holds a T for comparisons.
template <class T>
using ComparisonLane = hwy::If<std::is_arithmetic_v<T>, T, int16_t>;

// Lanes that compare as the values do. A 16-bit float becomes its signed magnitude, which makes -0
// equal to 0, and orders NaN beyond both infinities.
template <class T, class V>
HWY_INLINE V ToComparable(V v) {
  if constexpr (std::is_arithmetic_v<T>) {
    return v;
  } else {
    return hn::IfNegativeThenNegOrUndefIfZero(v, v & hn::Set(hn::DFromV<V>(), 0x7fff));
  }
}

template <class D>
HWY_INLINE hn::Vec<D> SetBits(D d, uint64_t bits) {
  return hn::BitCast(d,
                     hn::Set(hn::RebindToUnsigned<D>(), static_cast<BitsOf<hn::TFromD<D>>>(bits)));
}

// The same lanes as integers of type To, which is no narrower, extended as their own sign says.
template <class To, class V>
HWY_INLINE auto Extend(V v) {
  using From = hn::TFromV<V>;
  using D = hn::DFromV<V>;
  if constexpr (sizeof(To) == sizeof(From)) {
    return hn::BitCast(hn::Rebind<To, D>(), v);
  } else {
    using Wide = hwy::If<hwy::IsSigned<From>(), hwy::MakeSigned<To>, BitsOf<To>>;
    return hn::BitCast(hn::Rebind<To, D>(), hn::PromoteTo(hn::Rebind<Wide, D>(), v));
  }
}

}  // namespace tilecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TILECAST_CORE_KERNELS_LANES_INL_H_
