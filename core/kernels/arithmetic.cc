#include "core/kernels/arithmetic.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "core/kernels/lane_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/arithmetic.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

#include "core/kernels/floats-inl.h"
#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecast::HWY_NAMESPACE {
namespace {

// Moves elements of type T between memory and pairs of vectors.
//
// A 16-bit float is computed as a float. That has at least twice its digits plus two, so rounding
// the result again gives what rounding the exact result would.
template <class T>
struct Codec {
  using Tag = hn::ScalableTag<hwy::If<sizeof(T) == 8, double, float>>;
  using BitsTag = hn::Rebind<BitsOf<T>, Tag>;
  using WordTag = hn::ScalableTag<uint32_t>;
  using Vector = hn::Vec<Tag>;
  static constexpr size_t kLanes = hn::MaxLanes(Tag());
  // A pair of bfloat16 vectors holds the even and the odd elements, which needs no shuffle.
  static constexpr bool kIsBfloat16 = std::is_same_v<T, Bfloat16>;

  static HWY_INLINE Vector Decode(hn::Vec<BitsTag> bits) {
    return ToFloats<T>(Tag(), kFormatOf<T>, bits);
  }

  static HWY_INLINE hn::Vec<BitsTag> Encode(Vector v) {
    if constexpr (!std::is_same_v<T, Half>) {
      return hn::BitCast(BitsTag(), v);
    } else if constexpr (kHasHalfInstructions) {
      return hn::BitCast(BitsTag(), hn::DemoteTo(hn::Rebind<hwy::float16_t, Tag>(), v));
    } else {
      return hn::DemoteTo(BitsTag(), EncodeSmall(kFormatOf<Half>, v));
    }
  }

  // The bfloat16 in the upper half of each word. No NaN here has low bits that could carry.
  static HWY_INLINE hn::Vec<WordTag> RoundWords(Vector v) {
    const auto words = hn::BitCast(WordTag(), v);
    return words + hn::Set(WordTag(), 0x7fff) + (hn::ShiftRight<16>(words) & hn::Set(WordTag(), 1));
  }

  static HWY_INLINE hn::Vec<WordTag> ClearLowerHalves(hn::Vec<WordTag> words) {
    return words & hn::Set(WordTag(), 0xffff0000);
  }

  static HWY_INLINE Vector Round(Vector v) {
    if constexpr (kIsBfloat16) {
      return hn::BitCast(Tag(), ClearLowerHalves(RoundWords(v)));
    } else {
      return Decode(Encode(v));
    }
  }

  static HWY_INLINE Vector Broadcast(const std::byte* data, size_t index) {
    return Decode(BroadcastFirstLane(BitsTag(), data + index * sizeof(T)));
  }

  static HWY_INLINE void Load(const std::byte* data, size_t index, Vector& first, Vector& second) {
    if constexpr (kIsBfloat16) {
      const auto words = LoadLanes(WordTag(), data + index * sizeof(T), 0);
      first = hn::BitCast(Tag(), hn::ShiftLeft<16>(words));
      second = hn::BitCast(Tag(), ClearLowerHalves(words));
    } else {
      first = Decode(LoadLanes(BitsTag(), data, index));
      second = Decode(LoadLanes(BitsTag(), data, index + kLanes));
    }
  }

  static HWY_INLINE void Store(Vector first, Vector second, std::byte* data, size_t index) {
    if constexpr (kIsBfloat16) {
      StoreLanes(hn::ShiftRight<16>(RoundWords(first)) | ClearLowerHalves(RoundWords(second)),
                 data + index * sizeof(T), 0);
    } else {
      StoreLanes(Encode(first), data, index);
      StoreLanes(Encode(second), data, index + kLanes);
    }
  }

  // The upper 32 bits of the least magnitude that rounds to infinity. NaNs are above it.
  static constexpr uint32_t kOverflowWord = [] {
    if (std::is_same_v<T, Half>) return 0x477ff000;
    if (kIsBfloat16) return 0x7f7f8000;
    return sizeof(T) == 4 ? 0x7f800000 : 0x7ff00000;
  }();
};

// Applies a chain to values of type Source, with results of type T.
template <class Source, class T>
class ChainLoop {
 public:
  HWY_INLINE ChainLoop(const ArithmeticChain& chain, const std::byte* values, std::byte* out)
      : chain_(chain), values_(values), out_(out), max_words_(hn::Zero(WordTag())) {}

  HWY_INLINE void Run(size_t count) {
    // Enough independent vectors to hide the latency of a division and the dispatch on each term.
    constexpr size_t kGroup = 8;
    constexpr size_t kPairLanes = 2 * kLanes;
    size_t i = 0;
    for (; i + kGroup * kLanes <= count; i += kGroup * kLanes) {
      PrefetchAhead<kGroup * kLanes * sizeof(Source)>(values_ + i * sizeof(Source));
      Process<kGroup>(i);
    }
    if (count >= kPairLanes) {
      for (; i < count; i += kPairLanes) Process<2>(std::min(i, count - kPairLanes));
    } else {
      for (; i < count; ++i) Process<1>(i);
    }
  }

  HWY_INLINE bool HasNonFiniteResult() const {
    return !hn::AllFalse(WordTag(), max_words_ >= hn::Set(WordTag(), Codec<T>::kOverflowWord));
  }

 private:
  using Vector = Codec<T>::Vector;
  using WordTag = Codec<T>::WordTag;
  static constexpr size_t kLanes = Codec<T>::kLanes;

  // With one vector, all of its lanes hold the same element.
  template <class Stored, size_t kCount, class Use>
  static HWY_INLINE void LoadEach(const std::byte* data, size_t index, const Use& use) {
    if constexpr (kCount == 1) {
      use(0, Codec<Stored>::Broadcast(data, index));
    } else {
      HWY_UNROLL(4)
      for (size_t k = 0; k < kCount; k += 2) {
        Vector first;
        Vector second;
        Codec<Stored>::Load(data, index + k * kLanes, first, second);
        use(k, first);
        use(k + 1, second);
      }
    }
  }

  template <size_t kCount, class Compute>
  static HWY_INLINE void ApplyTerm(const ArithmeticTerm& term, size_t index,
                                   std::array<Vector, kCount>& v, const Compute& compute) {
    const auto update = [&](size_t k, Vector operand)
                            TILECAST_IN_LOOP { v[k] = compute(v[k], operand); };
    if (!term.is_uniform) return LoadEach<T, kCount>(term.operands, index, update);
    const Vector operand = Codec<T>::Broadcast(term.operands, 0);
    HWY_UNROLL(8)
    for (size_t k = 0; k < kCount; ++k) update(k, operand);
  }

  template <size_t kCount>
  HWY_INLINE void Process(size_t index) {
    std::array<Vector, kCount> v;
    LoadEach<Source, kCount>(values_, index,
                             [&](size_t k, Vector value) TILECAST_IN_LOOP { v[k] = value; });
    for (const ArithmeticTerm* term = chain_.terms.data();;) {
      switch (term->arithmetic) {
        case Arithmetic::kAdd:
          ApplyTerm(*term, index, v, [](Vector a, Vector b) TILECAST_IN_LOOP { return a + b; });
          break;
        case Arithmetic::kSubtract:
          ApplyTerm(*term, index, v, [](Vector a, Vector b) TILECAST_IN_LOOP { return a - b; });
          break;
        case Arithmetic::kMultiply:
          ApplyTerm(*term, index, v, [](Vector a, Vector b) TILECAST_IN_LOOP { return a * b; });
          break;
        case Arithmetic::kDivide:
          ApplyTerm(*term, index, v, [](Vector a, Vector b) TILECAST_IN_LOOP { return a / b; });
          break;
      }
      if (term++ == &chain_.terms.back()) break;  // The store rounds the last result.
      HWY_UNROLL(8)
      for (size_t k = 0; k < kCount; ++k) v[k] = Codec<T>::Round(v[k]);
    }
    if (chain_.counts_overflows) TrackMagnitudes(v);
    Store(v, index);
  }

  template <size_t kCount>
  HWY_INLINE void TrackMagnitudes(const std::array<Vector, kCount>& v) {
    const typename Codec<T>::Tag d;
    const auto mask =
        hn::BitCast(WordTag(), SetBits(d, sizeof(T) == 8 ? 0x7fffffffULL << 32 : 0x7fffffff));
    HWY_UNROLL(8)
    for (size_t k = 0; k < kCount; ++k)
      max_words_ = hn::Max(max_words_, hn::BitCast(WordTag(), v[k]) & mask);
  }

  template <size_t kCount>
  HWY_INLINE void Store(const std::array<Vector, kCount>& v, size_t index) {
    if constexpr (kCount == 1) {
      std::array<std::byte, 2 * kLanes * sizeof(T)> copies;
      Codec<T>::Store(v[0], v[0], copies.data(), 0);
      std::copy_n(copies.data(), sizeof(T), out_ + index * sizeof(T));
    } else {
      HWY_UNROLL(4)
      for (size_t k = 0; k < kCount; k += 2)
        Codec<T>::Store(v[k], v[k + 1], out_, index + k * kLanes);
    }
  }

  const ArithmeticChain chain_;
  const std::byte* values_;
  std::byte* out_;
  hn::Vec<WordTag> max_words_;
};

template <class Source, class T>
int64_t CountOverflows(const std::byte* values, const std::byte* results, size_t count) {
  const hn::ScalableTag<BitsOf<T>> d;
  size_t overflow_count = 0;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto is_not_finite = [&](const std::byte* data) TILECAST_IN_LOOP {
      const auto exponent = SetBits(d, kFormatOf<T>.past_finite());
      return (LoadPartialLanes(d, data, i, std::min(count - i, hn::Lanes(d))) & exponent) ==
             exponent;
    };
    const auto overflows = std::is_same_v<Source, T>
                               ? hn::AndNot(is_not_finite(values), is_not_finite(results))
                               : is_not_finite(results);
    overflow_count += hn::CountTrue(d, overflows);
  }
  return static_cast<int64_t>(overflow_count);
}

template <class Source, class T>
int64_t RunChain(const ArithmeticChain& chain, const std::byte* values, size_t count,
                 std::byte* out) {
  ChainLoop<Source, T> loop(chain, values, out);
  loop.Run(count);
  return loop.HasNonFiniteResult() ? CountOverflows<Source, T>(values, out, count) : 0;
}

int64_t RunArithmeticForTarget(const ArithmeticChain& chain, const std::byte* values, size_t count,
                               std::byte* out) {
  if (chain.reads_uint8) return RunChain<uint8_t, float>(chain, values, count, out);
  switch (chain.element) {
    case Element::kHalf: return RunChain<Half, Half>(chain, values, count, out);
    case Element::kBfloat16: return RunChain<Bfloat16, Bfloat16>(chain, values, count, out);
    case Element::kFloat: return RunChain<float, float>(chain, values, count, out);
    default: return RunChain<double, double>(chain, values, count, out);
  }
}

}  // namespace
}  // namespace tilecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecast {

HWY_EXPORT(RunArithmeticForTarget);

int64_t RunArithmetic(const ArithmeticChain& chain, const std::byte* values, int64_t count,
                      std::byte* out) {
  return HWY_DYNAMIC_DISPATCH(RunArithmeticForTarget)(chain, values, count, out);
}

}  // namespace tilecast
#endif
