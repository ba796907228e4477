// The loops that prepare unusual values for a conversion.

#include <type_traits>

#include "core/kernels/cast_loops.h"
#include "core/kernels/lane_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/adjustments.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

#include "core/kernels/floats-inl.h"
#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecast::HWY_NAMESPACE {
namespace {

template <class V>
HWY_INLINE V TruncateMantissa(const FloatFormat& format, V v) {
  constexpr FloatFormat kOwn = kFormatOf<hn::TFromV<V>>;
  const hn::DFromV<V> d;
  const hn::RebindToSigned<decltype(d)> di;
  const auto one = hn::Set(di, 1);
  const auto whole_mantissa = hn::Set(di, kOwn.mantissa_bits);
  const auto always_dropped = hn::Set(di, kOwn.mantissa_bits - format.mantissa_bits);
  const auto min_normal_exponent = hn::Set(di, format.min_exponent() + kOwn.bias);

  // Each step below the format's least normal exponent costs one more bit.
  const auto exponent =
      hn::Max(hn::ShiftRight<kOwn.mantissa_bits>(hn::BitCast(di, hn::Abs(v))), one);
  const auto dropped = always_dropped + hn::Max(min_normal_exponent - exponent, hn::Zero(di));
  const auto kept = hn::IfThenElse(dropped > whole_mantissa, hn::SignBit(di),
                                   hn::Neg(one << hn::Min(dropped, whole_mantissa)));
  return hn::IfThenElse(hn::IsNaN(v), v, v & hn::BitCast(d, kept));
}

// Leaves alone the integers that a float of their own width holds exactly.
template <class V>
HWY_INLINE V FitToMantissa(V v) {
  using T = hn::TFromV<V>;
  constexpr int kDigits = kFormatOf<T>.mantissa_bits + 1;
  V magnitude = v;
  if constexpr (hwy::IsSigned<T>()) magnitude = v ^ hn::BroadcastSignBit(v);
  const auto exact = hn::ShiftRight<kDigits>(magnitude) == hn::Zero(hn::DFromV<V>());
  return hn::IfThenElse(exact, v, RoundToOdd<8 * sizeof(T) - kDigits>(v));
}

template <Adjustment kKind, class V>
HWY_INLINE V Adjust(const LoopConstants& c, V v, size_t& counted) {
  using enum Adjustment;
  const hn::DFromV<V> d;
  const V lowest = SetBits(d, c.lowest);
  const V highest = SetBits(d, c.highest);
  if constexpr (kKind == kClamp) {
    return hn::IfThenElse(v > highest, highest, hn::IfThenElse(v < lowest, lowest, v));
  } else if constexpr (kKind == kMaskAndCount) {
    counted += hn::CountTrue(d, hn::Or(hn::Lt(v, lowest), hn::Gt(v, highest)));
    return v & SetBits(d, c.mask);
  } else if constexpr (kKind == kRoundToOdd) {
    return FitToMantissa(v);
  } else if constexpr (kKind == kTruncate) {
    return TruncateMantissa(c.format, v);
  } else if constexpr (kKind == kZeroOutside) {
    const auto inside = hn::And(v >= lowest, v <= highest);
    counted += hn::Lanes(d) - hn::CountTrue(d, inside);
    return hn::IfThenElseZero(inside, v);
  } else {
    const auto between = hn::And(hn::Abs(v) > lowest, hn::Abs(v) <= highest);
    if constexpr (kKind == kQuietNanPairs) {
      const V part = hn::VecFromMask(d, between);
      counted += hn::CountTrue(d, hn::MaskFromVec(part | hn::Reverse2(d, part))) / 2;
    } else {
      counted += hn::CountTrue(d, between);
    }
    // CPUs differ in what they keep of a NaN.
    return hn::IfThenElse(hn::IsNaN(v), SetBits(d, kFormatOf<hn::TFromV<V>>.nan()), v);
  }
}

template <Adjustment kKind, class T>
int64_t AdjustLoop(const LoopConstants& constants, const std::byte* in, size_t count,
                   std::byte* out) {
  const LoopConstants c = constants;
  const hn::ScalableTag<T> d;
  size_t counted = 0;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    StoreLanes(Adjust<kKind>(c, LoadLanes(d, in, i), counted), out, i);
  }
  return static_cast<int64_t>(counted);
}

template <class T>
Loop SelectAdjustment(Adjustment kind) {
  using enum Adjustment;
  if constexpr (std::is_floating_point_v<T>) {
    if (kind == kTruncate) return AdjustLoop<kTruncate, T>;
    if (kind == kZeroOutside) return AdjustLoop<kZeroOutside, T>;
    if (kind == kQuietNans) return AdjustLoop<kQuietNans, T>;
    if (kind == kQuietNanPairs) return AdjustLoop<kQuietNanPairs, T>;
  }
  if constexpr (std::is_integral_v<T> && sizeof(T) >= 4) {
    if (kind == kRoundToOdd) return AdjustLoop<kRoundToOdd, T>;
  }
  if constexpr (std::is_integral_v<T>) {
    if (kind == kMaskAndCount) return AdjustLoop<kMaskAndCount, T>;
  }
  if constexpr (std::is_arithmetic_v<T>) {
    if (kind == kClamp) return AdjustLoop<kClamp, T>;
  }
  return nullptr;
}

Loop FindAdjustmentForTarget(Adjustment kind, Element element) {
  return DispatchOnLaneType(element, [&]<class T>(T) { return SelectAdjustment<T>(kind); });
}

}  // namespace
}  // namespace tilecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecast {

HWY_EXPORT(FindAdjustmentForTarget);

Loop FindAdjustment(Adjustment adjustment, Element element) {
  return HWY_DYNAMIC_DISPATCH(FindAdjustmentForTarget)(adjustment, element);
}

}  // namespace tilecast
#endif
