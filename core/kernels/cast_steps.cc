#include "core/kernels/cast_steps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/tensor/number.h"

namespace tilecast {
namespace {

constexpr Number kInfinity = std::numeric_limits<Number>::infinity();

// The bits of a value that `element` is known to hold.
uint64_t EncodeExact(Element element, Number value) { return Encode(element, value).value_or(0); }

// The code of the largest float that is less than `magnitude`.
uint64_t EncodeBelow(Element element, Number magnitude) {
  const uint64_t code = EncodeFloor(element, magnitude);
  return Decode(element, code) == magnitude ? code - 1 : code;
}

// The part of [lowest, highest] that `element` has. Loops see an int4 as an int8.
LoopConstants MakeInterval(Element element, Number lowest, Number highest) {
  const Element seen = element == Element::kInt4 ? Element::kInt8 : element;
  return {.lowest = EncodeExact(seen, std::max(lowest, GetMinValue(element))),
          .highest = EncodeExact(seen, std::min(highest, GetMaxValue(element)))};
}

// The largest value of `from` that does not round past the range of the float `to`.
Number GetMaxConvertible(Element from, Element to) {
  const FloatFormat& target = GetElementInfo(to).format;
  // Rounding changes half a step past the largest value. A tie goes to the even code.
  const Number tie = GetMaxValue(to) + (GetMaxValue(to) - Decode(to, target.max_finite() - 1)) / 2;
  const bool tie_fits = target.max_finite() % 2 == 0;
  if (!IsFloat(from)) return tie_fits ? std::floor(tie) : std::ceil(tie) - 1;
  return Decode(from, tie_fits ? EncodeFloor(from, tie) : EncodeBelow(from, tie));
}

Element GetUnsignedElement(int64_t size) { return size == 1 ? Element::kUint8 : Element::kUint16; }

// A cast's steps so far.
class Chain {
 public:
  explicit Chain(const CastRule& rule)
      : rule_(rule),
        is_complex_pair_(IsComplex(rule.from) && IsComplex(rule.to)),
        current_(is_complex_pair_ ? GetRealElement(rule.from) : rule.from),
        target_(is_complex_pair_ ? GetRealElement(rule.to) : rule.to) {}

  Caster::Steps ToBool() && {
    const Element part = GetRealElement(current_);
    const FloatFormat& format = GetElementInfo(part).format;
    LoopConstants constants;
    if (IsFloat(part) && format.specials != Specials::kNanForMinusZero) {
      constants.mask = format.sign_bit() - 1;
    }
    if (current_ == Element::kComplex64) constants.mask |= constants.mask << 32;
    if (current_ == Element::kComplex128) {  // A bool for each part, then for each pair of those.
      steps_.push_back({FindConversion(part, Element::kBool), std::exchange(constants, {}), 2});
      current_ = Element::kUint16;
    }
    Convert(Element::kBool, constants);
    return std::move(steps_);
  }

 protected:
  Element from() const { return GetRealElement(current_); }
  Element to() const { return GetRealElement(target_); }
  uint64_t GetMagnitudeMask() const { return GetElementInfo(from()).format.sign_bit() - 1; }
  bool narrows() const { return GetMaxValue(GetRealElement(rule_.from)) > GetMaxValue(to()); }
  bool refuses() const { return rule_.overflow == Overflow::kRefuse; }
  bool saturates() const { return rule_.overflow == Overflow::kSaturate; }

  void Convert(Element next, LoopConstants constants = {}, bool is_counted = false,
               Nans nans = Nans::kCanonical) {
    constants.format =
        GetElementInfo(IsFloat(from()) && GetElementSize(current_) == 1 ? current_ : next).format;
    if (GetElementInfo(target_).integer_bits == 4 && next != Element::kInt8)
      constants.byte_mask = 0x0f;
    steps_.push_back(
        {FindConversion(current_, next, nans), constants, is_complex_pair_ ? 2U : 1U, is_counted});
    current_ = next;
  }

  void Adjust(Adjustment adjustment, const LoopConstants& constants = {}, bool is_counted = false) {
    steps_.push_back(
        {FindAdjustment(adjustment, current_), constants, is_complex_pair_ ? 2U : 1U, is_counted});
  }

  // Leaves a type that the CPU computes in.
  void Unpack() {
    if (current_ == Element::kInt4) Convert(Element::kInt8);
    if (IsComplex(current_)) Convert(from());
    if (IsFloat(current_) && GetElementSize(current_) < 4) Convert(Element::kFloat);
  }

  // Truncating first leaves the conversion nothing to round.
  void MaybeTruncate() {
    const Element first = GetRealElement(rule_.from);
    if (!rule_.truncate || !IsFloat(first) || !IsFloat(to())) return;
    if (GetElementSize(to()) >= std::max<int64_t>(4, GetElementSize(first))) return;
    Unpack();
    Adjust(Adjustment::kTruncate, {.format = GetElementInfo(to()).format});
  }

  const CastRule rule_;
  const bool is_complex_pair_;  // Whether both parts of complex numbers are cast, each as a value.
  Element current_;             // What the steps so far produce.
  const Element target_;
  Caster::Steps steps_;
};

// Before AVX-512, x86 converts between floats and no other integers than int32. Most values fit
// that, so these steps go by way of it.
class FastChain : Chain {
 public:
  using Chain::Chain;

  Caster::Steps Plan() && {
    MaybeTruncate();
    if (IsFloat(from())) {
      if (GetElementSize(current_) == 1) Unpack();
      IsFloat(to()) ? FloatToFloat() : FloatToInteger();
    } else if (IsFloat(to())) {
      IntegerToFloat();
    } else {
      Convert(target_, MakeInterval(current_, GetMinValue(target_), GetMaxValue(target_)), true);
    }
    return std::move(steps_);
  }

 private:
  void FloatToFloat() {
    if (current_ == target_) return;  // A float8 that has become a float, NaN and all.
    Convert(target_,
            {.highest = EncodeFloor(from(), GetMaxValue(to())), .mask = GetMagnitudeMask()}, true);
  }

  void FloatToInteger() {
    const Element first = GetElementSize(target_) < 4 ? target_ : Element::kInt32;
    LoopConstants constants{.highest = EncodeBelow(from(), GetMaxValue(first) + 1)};
    if (GetMinValue(target_) < 0) constants.mask = GetMagnitudeMask();
    Convert(first, constants, true);
    if (GetElementSize(target_) == 8) Convert(target_);
  }

  void IntegerToFloat() {
    constexpr Number kExactInFloat = 0x1p24;
    Number max_value =
        GetElementSize(to()) < 4 ? std::min(kExactInFloat, GetMaxValue(to())) : GetMaxValue(to());
    const bool by_int32 = GetElementSize(current_) >= 4 && GetElementSize(to()) <= 4;
    if (by_int32) max_value = std::min(max_value, GetMaxValue(Element::kInt32));
    const LoopConstants interval = MakeInterval(current_, -max_value, max_value);
    if (by_int32 && GetElementSize(current_) == 8) {
      Convert(Element::kInt32, interval, true);
      Convert(target_);
    } else {
      if (by_int32) current_ = Element::kInt32;
      Convert(target_, interval, true);
    }
  }
};

// For special values that are common in real data: NaN, infinity, and integers past int32. It has
// no steps for the pairs on which it would gain nothing.
class TolerantChain : Chain {
 public:
  using Chain::Chain;

  Caster::Steps Plan() && {
    constexpr Number kExactInDouble = 0x1p53;
    using enum Element;
    if (IsFloat(current_) && GetElementSize(current_) > 1 && IsFloat(target_)) {
      FloatToFloat();
    } else if ((current_ == kInt64 || current_ == kUint64) &&
               (target_ == kFloat || target_ == kBfloat16)) {
      Convert(target_, MakeInterval(current_, -kExactInDouble, kExactInDouble), true);
    }
    return std::move(steps_);
  }

 private:
  void FloatToFloat() {
    MaybeTruncate();
    const uint64_t infinity = GetElementInfo(current_).format.past_finite();
    const bool infinity_stays =
        GetElementInfo(target_).format.has_infinity() && !(saturates() && narrows());
    // The interval wraps around: it takes what is not finite, and then from 0 to the largest.
    Convert(target_,
            {.lowest = infinity_stays ? infinity : infinity + 1,
             .highest = EncodeFloor(current_, GetMaxValue(target_)),
             .mask = GetMagnitudeMask()},
            true, Nans::kAny);
  }
};

class GeneralChain : Chain {
 public:
  using Chain::Chain;

  Caster::Steps Plan() && {
    if (from() == to()) {  // Only a part is added or dropped, and even a NaN keeps its bits.
      Convert(target_);
      return std::move(steps_);
    }
    Unpack();
    MaybeTruncate();
    if (IsFloat(current_)) {
      IsFloat(to()) ? FloatToFloat() : FloatToInteger();
    } else {
      IsFloat(to()) ? IntegerToFloat() : IntegerToInteger();
    }
    return std::move(steps_);
  }

 private:
  void Clamp(Number lowest, Number highest) {
    Adjust(Adjustment::kClamp, MakeInterval(current_, lowest, highest));
  }

  void FloatToFloat() {
    const bool has_infinity = GetElementInfo(to()).format.has_infinity();
    if (saturates() && (narrows() || !has_infinity)) Clamp(-GetMaxValue(to()), GetMaxValue(to()));
    Adjust(is_complex_pair_ ? Adjustment::kQuietNanPairs : Adjustment::kQuietNans,
           {.lowest = EncodeExact(current_, GetMaxConvertible(current_, to())),
            .highest = EncodeExact(current_, has_infinity ? GetMaxValue(current_) : kInfinity)},
           refuses());
    if (current_ != target_) Convert(target_);
  }

  void FloatToInteger() {
    if (saturates()) {
      // A float lacks the largest int32, and a double the largest int64, for which 2^63 stands.
      if (GetElementSize(target_) >= 4 && current_ != Element::kDouble) Convert(Element::kDouble);
      Clamp(GetMinValue(target_), GetMaxValue(target_) + (GetElementSize(target_) == 8 ? 1 : 0));
      Adjust(Adjustment::kZeroOutside, MakeInterval(current_, -kInfinity, kInfinity));
    } else {  // What fits is whatever does once its fraction is gone.
      const uint64_t minus = GetElementInfo(current_).format.sign_bit();
      Adjust(Adjustment::kZeroOutside,
             {.lowest = minus | EncodeBelow(current_, 1 - GetMinValue(target_)),
              .highest = EncodeBelow(current_, GetMaxValue(target_) + 1)},
             true);
    }
    Convert(target_);
  }

  void IntegerToFloat() {
    const Number largest = GetMaxConvertible(current_, to());
    if (saturates()) Clamp(-GetMaxValue(to()), GetMaxValue(to()));
    if (refuses() && largest < GetMaxValue(current_) + 1) {
      Adjust(Adjustment::kMaskAndCount, MakeInterval(current_, -largest, largest), true);
    }
    if (GetElementSize(current_) >= 4 && GetElementSize(to()) < GetElementSize(current_))
      Adjust(Adjustment::kRoundToOdd);
    Convert(target_);
  }

  void IntegerToInteger() {
    LoopConstants range = MakeInterval(current_, GetMinValue(target_), GetMaxValue(target_));
    if (saturates()) {
      Adjust(Adjustment::kClamp, range);
      Convert(target_);
      return;
    }
    // Packing into 8 or 16 bits saturates, so it is given only the bits that stay.
    const bool packs = GetElementSize(target_) < std::min<int64_t>(GetElementSize(current_), 4);
    if (packs) range.mask = (uint64_t{1} << (8 * GetElementSize(target_))) - 1;
    if (packs || refuses()) Adjust(Adjustment::kMaskAndCount, range, refuses());
    Convert(packs ? GetUnsignedElement(GetElementSize(target_)) : target_);
  }
};

}  // namespace

std::vector<Caster::Steps> PlanChains(const CastRule& rule) {
  if (rule.from == rule.to) return {};
  if (rule.to == Element::kBool) return {Chain(rule).ToBool()};
  std::vector chains = {FastChain(rule).Plan(), TolerantChain(rule).Plan(),
                        GeneralChain(rule).Plan()};
  std::erase_if(chains, [](const Caster::Steps& steps) { return steps.empty(); });
  return chains;
}

}  // namespace tilecast
