// Converting lanes to and from floats, with the same bits on every target.
//
// Highway's own conversions are used only where every target agrees. Its bfloat16 conversion
// flushes subnormals on some CPUs, and its emulated half conversion turns NaN into a number.

// Highway includes this file once per target.
#if defined(TILECAST_CORE_KERNELS_FLOATS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECAST_CORE_KERNELS_FLOATS_INL_H_
#undef TILECAST_CORE_KERNELS_FLOATS_INL_H_
#else
#define TILECAST_CORE_KERNELS_FLOATS_INL_H_
#endif

#include <type_traits>

#include "core/kernels/lane_types.h"
#include "core/tensor/element.h"
#include "hwy/highway.h"

#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecast::HWY_NAMESPACE {

inline constexpr bool kHasHalfInstructions =
    HWY_ARCH_X86 ? HWY_TARGET <= HWY_AVX2 : HWY_ARCH_ARM_A64;
inline constexpr FloatFormat kFloatFormat = GetElementInfo(Element::kFloat).format;

template <class T>
inline constexpr FloatFormat kFormatOf =
    GetElementInfo(sizeof(T) == 8 ? Element::kDouble : Element::kFloat).format;
template <>
inline constexpr FloatFormat kFormatOf<Half> = GetElementInfo(Element::kHalf).format;
template <>
inline constexpr FloatFormat kFormatOf<Bfloat16> = GetElementInfo(Element::kBfloat16).format;

// The bits of the float 2^exponent.
constexpr uint64_t EncodePowerOfTwo(int exponent) {
  return static_cast<uint64_t>(exponent + kFloatFormat.bias) << kFloatFormat.mantissa_bits;
}

// Floats from the codes of a narrower format, which are in int32 lanes.
template <class V>
HWY_INLINE auto DecodeSmall(const FloatFormat& format, V code) {
  const hn::DFromV<V> di;
  const hn::RebindToFloat<decltype(di)> df;
  const V magnitude = code & SetBits(di, format.sign_bit() - 1);
  const V normal = hn::ShiftLeftSame(magnitude, kFloatFormat.mantissa_bits - format.mantissa_bits) +
                   SetBits(di, EncodePowerOfTwo(-format.bias));
  const auto quantum = SetBits(df, EncodePowerOfTwo(format.min_exponent() - format.mantissa_bits));
  const V subnormal = hn::BitCast(di, hn::ConvertTo(df, magnitude) * quantum);
  V bits = hn::IfThenElse(magnitude < hn::Set(di, 1 << format.mantissa_bits), subnormal, normal);

  const V past_finite = SetBits(di, format.past_finite());
  auto is_nan = hn::Eq(format.specials == Specials::kNanOnly ? magnitude : code, past_finite);
  if (format.has_infinity()) {
    is_nan = magnitude > past_finite;
    bits = hn::IfThenElse(magnitude == past_finite, hn::BitCast(di, hn::Inf(df)), bits);
  }
  bits = bits | hn::ShiftLeftSame(code ^ magnitude, 32 - format.bits);
  return hn::BitCast(df, hn::IfThenElse(is_nan, SetBits(di, kFloatFormat.nan()), bits));
}

// The nearest codes of a narrower format, in int32 lanes.
template <class V>
HWY_INLINE auto EncodeSmall(const FloatFormat& format, V value) {
  const hn::DFromV<V> df;
  const hn::RebindToSigned<decltype(df)> di;
  const int dropped = kFloatFormat.mantissa_bits - format.mantissa_bits;
  const V magnitude = hn::Abs(value);

  // Adding 2^dropped times the value's own power of two makes the CPU round away the low bits, to
  // nearest even, and leaves the rest as a count of steps. Subnormals use the least normal power;
  // the greatest is capped, past which any count overflows.
  const auto min_power = SetBits(di, EncodePowerOfTwo(format.min_exponent()));
  const auto power = hn::Clamp(hn::BitCast(di, magnitude & hn::Inf(df)), min_power,
                               SetBits(di, EncodePowerOfTwo(17)));
  const auto addend = power + hn::Set(di, dropped << kFloatFormat.mantissa_bits);
  const auto steps = hn::BitCast(di, magnitude + hn::BitCast(df, addend)) - addend;
  auto code = hn::Min(steps + hn::ShiftRightSame(power - min_power, dropped),
                      SetBits(di, format.past_finite()));

  auto sign = hn::BroadcastSignBit(hn::BitCast(di, value)) & SetBits(di, format.sign_bit());
  if (format.specials == Specials::kNanForMinusZero) {
    sign = hn::IfThenZeroElse(code == hn::Zero(di), sign);
  }
  return hn::IfThenElse(hn::RebindMask(di, hn::IsNaN(value)), SetBits(di, format.nan()),
                        code | sign);
}

// Clears the low `kBits` bits, and sets the next one if any was set. Rounding "to odd" in this
// way, to at least two bits more than a later rounding keeps, does not change that one's result.
template <int kBits, class V>
HWY_INLINE V RoundToOdd(V bits) {
  const V low = SetBits(hn::DFromV<V>(), (uint64_t{1} << kBits) - 1);
  return hn::AndNot(low, bits | ((bits & low) + low));
}

// Values of type From, given by their bits, as the nearest floats or doubles of `d`.
template <class From, class D, class V>
HWY_INLINE hn::Vec<D> ToFloats(D d, const FloatFormat& format, V bits) {
  using Float = hn::TFromD<D>;
  if constexpr (std::is_same_v<From, Float>) {
    return hn::BitCast(d, bits);
  } else if constexpr (std::is_integral_v<From>) {
    const auto v = Extend<hwy::If<(sizeof(From) < 4), int32_t, From>>(
        hn::BitCast(hn::Rebind<From, D>(), bits));
    if constexpr (sizeof(hn::TFromV<decltype(v)>) == sizeof(Float)) {
      return hn::ConvertTo(d, v);
    } else {
      return hn::PromoteTo(d, v);
    }
  } else if constexpr (std::is_same_v<Float, double>) {
    return hn::PromoteTo(d, ToFloats<From>(hn::Rebind<float, D>(), format, bits));
  } else if constexpr (std::is_same_v<From, Bfloat16>) {
    return hn::BitCast(d, hn::ShiftLeft<16>(Extend<uint32_t>(bits)));
  } else if constexpr (std::is_same_v<From, Half> && kHasHalfInstructions) {
    return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, D>(), bits));
  } else {
    return DecodeSmall(std::is_same_v<From, Half> ? kFormatOf<Half> : format,
                       Extend<int32_t>(bits));
  }
}

// The nearest floats; or with kOdd, floats that round to a narrower format as the doubles would.
template <bool kOdd, class V>
HWY_INLINE auto DemoteDoubles(V v) {
  const hn::DFromV<V> d;
  if constexpr (kOdd) {
    // 13 digits are two more than half has, and few enough to stay exact in a subnormal float
    // for as long as bfloat16 would not round the value to zero.
    v = hn::BitCast(d, RoundToOdd<53 - 13>(hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), v)));
  }
  return hn::DemoteTo(hn::Rebind<float, decltype(d)>(), v);
}

// From the bits of a float to the nearest bfloat16's, or of a half to the nearest float8_e5m2's.
template <class V>
HWY_INLINE V RoundToUpperHalf(V bits) {
  constexpr int kHalf = 4 * sizeof(hn::TFromV<V>);
  const hn::DFromV<V> d;
  const V tie_to_even = hn::ShiftRight<kHalf>(bits) & hn::Set(d, 1);
  return hn::ShiftRight<kHalf>(bits + hn::Set(d, (1 << (kHalf - 1)) - 1) + tie_to_even);
}

}  // namespace tilecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TILECAST_CORE_KERNELS_FLOATS_INL_H_
