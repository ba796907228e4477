// The loops that change a value's type.

#include <algorithm>
#include <type_traits>

#include "core/kernels/cast_loops.h"
#include "core/kernels/lane_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/conversions.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

#include "core/kernels/floats-inl.h"
#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecast::HWY_NAMESPACE {
namespace {

static_assert(HWY_MAX_BYTES <= kLoopStride);

template <size_t kSize>
using Vector = hn::ScalableTag<hwy::UnsignedFromSize<kSize>>;

// Reads as many values at a time as a vector has lanes of kLaneSize, and tracks the most extreme.
// That takes two instructions, where counting would take more than most conversions do.
template <class Stored, size_t kLaneSize, bool kTracksRange, Nans kNans>
class Reader {
 public:
  using Value = ValueOf<Stored>;
  using Tag = hn::Rebind<BitsOf<Value>, Vector<kLaneSize>>;
  static constexpr size_t kLanes = hn::MaxLanes(Tag());

  HWY_INLINE Reader(const LoopConstants& constants, const std::byte* in)
      : c_(constants), in_(in), max_distance_(hn::Zero(Words())) {}

  const FloatFormat& format() const { return c_.format; }

  HWY_INLINE hn::Vec<Tag> LoadBits(size_t i) {
    const hn::Vec<Tag> bits = Load(i);
    const hn::Vec<Tag> seen = std::is_integral_v<Value> ? bits : bits & SetBits(Tag(), c_.mask);
    if constexpr (kTracksRange) {
      const bool has_lowest = std::is_integral_v<Value> || kNans == Nans::kAny;
      const auto distance = has_lowest ? seen - SetBits(Tag(), c_.lowest) : seen;
      max_distance_ = hn::Max(max_distance_, hn::BitCast(Words(), distance));
    }
    if constexpr (kNans == Nans::kAny) {
      constexpr FloatFormat kOwn = kFormatOf<Value>;
      const hn::RebindToSigned<Tag> di;
      const auto is_nan = hn::BitCast(di, seen) > SetBits(di, kOwn.past_finite());
      return hn::IfThenElse(hn::RebindMask(Tag(), is_nan), SetBits(Tag(), kOwn.nan()), bits);
    }
    return bits;
  }

  HWY_INLINE bool HasOutOfRangeValue() const {
    constexpr uint64_t kLowWord = 0xffffffff;
    // Like the distances, this wraps around, so an interval may pass from the largest code to 0.
    uint64_t limit = c_.highest - c_.lowest;
    // The halves are compared apart, so round down to a limit that every lower half meets.
    if (sizeof(Value) == 8 && limit > kLowWord) limit = ((limit + 1) & ~kLowWord) - 1;
    return !hn::AllFalse(Words(), max_distance_ > hn::BitCast(Words(), SetBits(Tag(), limit)));
  }

 private:
  // Only AVX-512 has a 64-bit maximum, so the halves are compared, each with its own limit.
  using Words = hn::Repartition<hwy::UnsignedFromSize<std::min<size_t>(sizeof(Value), 4)>, Tag>;

  HWY_INLINE hn::Vec<Tag> Load(size_t i) const {
    const Tag d;
    if constexpr (kIsComplex<Stored>) {
      return hn::ConcatEven(d, LoadLanes(d, in_, 2 * i + kLanes), LoadLanes(d, in_, 2 * i));
    } else if constexpr (std::is_same_v<Stored, Int4>) {
      return (LoadLanes(d, in_, i) ^ hn::Set(d, 8)) - hn::Set(d, 8);
    } else {
      return LoadLanes(d, in_, i);
    }
  }

  const LoopConstants c_;
  const std::byte* in_;
  hn::Vec<Words> max_distance_;
};

// The next four give a whole vector of results from value `i` on.

template <class In>
HWY_INLINE auto ReadDoubles(In& in, size_t i) {
  return ToFloats<typename In::Value>(hn::ScalableTag<double>(), in.format(), in.LoadBits(i));
}

// With kOdd, they may be rounded again.
template <bool kOdd, class In>
HWY_INLINE auto ReadFloats(In& in, size_t i) {
  const hn::ScalableTag<float> d;
  if constexpr (sizeof(typename In::Value) == 8) {
    const auto lower = DemoteDoubles<kOdd>(ReadDoubles(in, i));
    return hn::Combine(d, DemoteDoubles<kOdd>(ReadDoubles(in, i + In::kLanes)), lower);
  } else {
    return ToFloats<typename In::Value>(d, in.format(), in.LoadBits(i));
  }
}

// In lanes that may be wider than To.
template <class To, class In>
HWY_INLINE auto ReadIntegers(In& in, size_t i) {
  using From = In::Value;
  const hn::ScalableTag<hwy::If<(sizeof(To) < 4), int32_t, To>> d;
  const auto floats = [&](auto v) HWY_ATTR {  // -0.9 is in range, even of the unsigned.
    return hwy::IsSigned<hn::TFromD<decltype(d)>>() ? v : hn::Abs(v);
  };
  if constexpr (std::is_integral_v<From>) {
    const auto v = hn::BitCast(hn::Rebind<From, typename In::Tag>(), in.LoadBits(i));
    return Extend<hwy::If<(sizeof(To) > sizeof(From)), To, From>>(v);
  } else if constexpr (sizeof(To) == 8) {
    const auto v = floats(ReadDoubles(in, i));
    const auto past_largest =
        hn::Set(hn::DFromV<decltype(v)>(), hwy::IsSigned<To>() ? 0x1p63 : 0x1p64);
    return hn::IfThenElse(hn::RebindMask(d, v >= past_largest), hn::Set(d, hwy::LimitsMax<To>()),
                          hn::ConvertInRangeTo(d, v));
  } else if constexpr (sizeof(From) == 8) {
    const hn::Half<decltype(d)> half;
    const auto lower = hn::DemoteInRangeTo(half, floats(ReadDoubles(in, i)));
    return hn::Combine(d, hn::DemoteInRangeTo(half, floats(ReadDoubles(in, i + In::kLanes))),
                       lower);
  } else {
    return hn::ConvertInRangeTo(d, floats(ReadFloats<false>(in, i)));
  }
}

// The same for any To. A narrow float comes as its code.
template <class To, class In>
HWY_INLINE auto ReadResults(In& in, size_t i) {
  using From = In::Value;
  if constexpr (std::is_integral_v<To>) {
    return ReadIntegers<To>(in, i);
  } else if constexpr (std::is_same_v<To, double>) {
    return ReadDoubles(in, i);
  } else if constexpr (std::is_same_v<To, float>) {
    return ReadFloats<false>(in, i);
  } else if constexpr (std::is_same_v<To, ShortHalf>) {
    return RoundToUpperHalf(in.LoadBits(i));
  } else if constexpr (std::is_same_v<To, Bfloat16>) {
    const auto bits = hn::BitCast(Vector<4>(), ReadFloats<true>(in, i));
    return sizeof(From) == 1 ? hn::ShiftRight<16>(bits) : RoundToUpperHalf(bits);
  } else if constexpr (std::is_same_v<To, Half> && kHasHalfInstructions) {
    const hn::Rebind<hwy::float16_t, Vector<4>> d;
    return hn::BitCast(hn::RebindToUnsigned<decltype(d)>(),
                       hn::DemoteTo(d, ReadFloats<true>(in, i)));
  } else {
    return EncodeSmall(std::is_same_v<To, Half> ? kFormatOf<Half> : in.format(),
                       ReadFloats<true>(in, i));
  }
}

// Packs what `read_results` gives, which Lane can hold, into one vector. Narrowing several at once
// takes fewer shuffles and stores than each alone.
template <class Lane, class Read>
HWY_INLINE auto PackResults(size_t i, const Read& read_results) {
  if constexpr (sizeof(hn::TFromV<decltype(read_results(i))>) == sizeof(Lane)) {
    const auto v = read_results(i);
    return hn::BitCast(hn::Rebind<Lane, hn::DFromV<decltype(v)>>(), v);
  } else {
    using Wide = hwy::SignedFromSize<2 * sizeof(Lane)>;
    const hn::ScalableTag<Lane> d;
    const auto lower = PackResults<Wide>(i, read_results);
    const auto upper = PackResults<Wide>(i + hn::Lanes(d) / 2, read_results);
    if constexpr (sizeof(Lane) == 4) {
      return hn::ConcatEven(d, hn::BitCast(d, upper), hn::BitCast(d, lower));
    } else {
      return hn::OrderedDemote2To(d, lower, upper);
    }
  }
}

template <class Source, class Target, Nans kNans = Nans::kCanonical>
int64_t ConvertLoop(const LoopConstants& constants, const std::byte* in, size_t count,
                    std::byte* out) {
  using From = ValueOf<Source>;
  using To = ValueOf<Target>;
  constexpr bool kIntegers = std::is_integral_v<From> && std::is_integral_v<To>;
  constexpr bool kIsAlwaysExact =
      std::is_same_v<From, Float8> || (std::is_integral_v<From> && sizeof(To) > sizeof(From) &&
                                       !(kIntegers && std::is_signed_v<From>));
  constexpr size_t kMinLaneSize = kIntegers || std::is_same_v<To, ShortHalf> ? 1 : 4;
  Reader<Source, std::max({sizeof(From), sizeof(To), kMinLaneSize}), !kIsAlwaysExact, kNans> reader(
      constants, in);
  const auto read_results = [&](size_t i) TILECAST_IN_LOOP { return ReadResults<To>(reader, i); };
  const uint8_t byte_mask = constants.byte_mask;

  constexpr size_t kSourceSize = (kIsComplex<Source> ? 2 : 1) * sizeof(From);
  using Lane = hwy::If<std::is_integral_v<To>, To, BitsOf<To>>;
  using V = decltype(PackResults<Lane>(0, read_results));
  const hn::DFromV<V> d;
  HWY_UNROLL(2)
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    PrefetchAhead<hn::MaxLanes(d) * kSourceSize>(in + i * kSourceSize);
    const V v = PackResults<Lane>(i, read_results);
    if constexpr (kIsComplex<Target>) {
      StoreLanes(hn::InterleaveWholeLower(d, v, hn::Zero(d)), out, 2 * i);
      StoreLanes(hn::InterleaveWholeUpper(d, v, hn::Zero(d)), out, 2 * i + hn::Lanes(d));
    } else if constexpr (std::is_integral_v<To> && sizeof(To) == 1) {
      StoreLanes(v & SetBits(d, byte_mask), out, i);
    } else {
      StoreLanes(v, out, i);
    }
  }
  return reader.HasOutOfRangeValue() ? 1 : 0;
}

template <class Bits>
int64_t ToBoolLoop(const LoopConstants& c, const std::byte* in, size_t count, std::byte* out) {
  const hn::ScalableTag<Bits> d;
  const hn::ScalableTag<int8_t> bytes;
  const auto mask = SetBits(d, c.mask);
  const auto minus_one_if_zero = [&](size_t i) TILECAST_IN_LOOP {
    return hn::VecFromMask(d, (LoadLanes(d, in, i) & mask) == hn::Zero(d));
  };
  for (size_t i = 0; i < count; i += hn::Lanes(bytes)) {
    StoreLanes(PackResults<int8_t>(i, minus_one_if_zero) + hn::Set(bytes, 1), out, i);
  }
  return 0;
}

// Pairs that need the same instructions get the same loop.
template <class Source, class Target>
constexpr Loop SelectConversion() {
  using From = ValueOf<Source>;
  using To = hwy::If<std::is_same_v<Target, Int4>, int8_t, Target>;
  constexpr bool kSlowInteger =
      std::is_same_v<To, uint32_t> || (std::is_integral_v<To> && sizeof(To) == 8);
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
    // Sign matters only to extend a source, and to pack into 8 or 16 bits.
    constexpr bool kExtends = sizeof(From) < sizeof(To) || std::is_same_v<Source, Int4>;
    constexpr bool kPacks = sizeof(To) < std::min<size_t>(sizeof(From), 4);
    return ConvertLoop<hwy::If<kExtends, Source, BitsOf<From>>, hwy::If<kPacks, To, BitsOf<To>>>;
  } else if constexpr ((std::is_same_v<From, Float8> && !std::is_same_v<To, float>) ||
                       (kSlowInteger && !std::is_floating_point_v<Source>) ||
                       (kIsComplex<Source> && kIsComplex<To>)) {
    return nullptr;
  } else {
    return ConvertLoop<Source, To>;
  }
}

template <class From, class To>
constexpr Loop SelectConversionOfAnyNans() {
  if constexpr (std::is_integral_v<From> || std::is_integral_v<To> || sizeof(From) == 1 ||
                std::is_same_v<From, To>) {
    return nullptr;
  } else {
    return ConvertLoop<From, To, Nans::kAny>;
  }
}

Loop FindConversionForTarget(Element from, Element to, Nans nans) {
  if (nans == Nans::kAny) {
    return DispatchOnLaneType(from, [&]<class From>(From) {
      return DispatchOnLaneType(to,
                                []<class To>(To) { return SelectConversionOfAnyNans<From, To>(); });
    });
  }
  if (to == Element::kBool) {
    if (from == Element::kComplex64) return ToBoolLoop<uint64_t>;
    return DispatchOnLaneType(from,
                              []<class From>(From) -> Loop { return ToBoolLoop<BitsOf<From>>; });
  }
  if (from == Element::kHalf && to == Element::kE5m2) return ConvertLoop<Half, ShortHalf>;
  return DispatchOnStoredType(from, [&]<class Source>(Source) {
    return DispatchOnStoredType(
        to, []<class Target>(Target) { return SelectConversion<Source, Target>(); });
  });
}

}  // namespace
}  // namespace tilecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecast {

HWY_EXPORT(FindConversionForTarget);

Loop FindConversion(Element from, Element to, Nans nans) {
  return HWY_DYNAMIC_DISPATCH(FindConversionForTarget)(from, to, nans);
}

}  // namespace tilecast
#endif
