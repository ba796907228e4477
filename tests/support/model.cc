#include "tests/support/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace tilecast::model {
namespace {

constexpr Real kInf = std::numeric_limits<Real>::infinity();
constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();

struct FloatProperties {
  int mantissa_bits;
  int min_exponent;
  Real largest;
  bool has_infinity;
  bool has_minus_zero;
};

FloatProperties GetProperties(Element element) {
  switch (element) {
    case Element::kE5m2: return {2, -14, 57344, true, true};
    case Element::kE4m3fn: return {3, -6, 448, false, true};
    case Element::kE4m3fnuz: return {3, -7, 240, false, false};
    case Element::kE4m3b11fnuz: return {3, -10, 30, false, false};
    case Element::kE5m2fnuz: return {2, -15, 57344, false, false};
    case Element::kHalf: return {10, -14, 65504, true, true};
    case Element::kBfloat16: return {7, -126, 0x1.fep127L, true, true};
    case Element::kFloat: return {23, -126, std::numeric_limits<float>::max(), true, true};
    default: return {52, -1022, std::numeric_limits<double>::max(), true, true};
  }
}

struct IntegerRange {
  Real lowest;
  Real modulus;
};

IntegerRange GetRange(Element element) {
  const Real modulus = std::ldexp(1.0L, GetElementInfo(element).integer_bits);
  return {GetElementInfo(element).category == Category::kSigned ? -modulus / 2 : 0, modulus};
}

Real Wrap(Element element, Real value) {
  const auto [lowest, modulus] = GetRange(element);
  value = std::fmod(value, modulus);
  if (value < lowest) value += modulus;
  return (value >= lowest + modulus ? value - modulus : value) + 0;  // Integers have no -0.
}

Real DecodeReal(Element element, uint64_t code) {
  if (!IsFloat(element)) return Wrap(element, static_cast<Real>(code));
  const FloatProperties properties = GetProperties(element);
  const uint64_t sign_bit = uint64_t{1} << (8 * GetElementSize(element) - 1);
  if (code == sign_bit && !properties.has_minus_zero) return kNan;
  const uint64_t one = uint64_t{1} << properties.mantissa_bits;
  const auto exponent = static_cast<int>((code & ~sign_bit) / one);
  const uint64_t fraction = code % one;
  Real value =
      std::ldexp(static_cast<Real>(exponent == 0 ? fraction : one + fraction),
                 std::max(exponent, 1) - 1 + properties.min_exponent - properties.mantissa_bits);
  if (value > properties.largest) value = properties.has_infinity && fraction == 0 ? kInf : kNan;
  return (code & sign_bit) != 0 ? -value : value;
}

uint64_t EncodeReal(Element element, Real value) {
  if (!IsFloat(element))
    return static_cast<uint64_t>(value < 0 ? value + GetRange(element).modulus : value);
  const uint64_t sign_bit = uint64_t{1} << (8 * GetElementSize(element) - 1);
  if (std::isnan(value)) return GetProperties(element).has_minus_zero ? sign_bit - 1 : sign_bit;
  uint64_t code = 0;  // Magnitudes rise with their codes, so each bit can be tried in turn.
  for (uint64_t bit = sign_bit / 2; bit > 0; bit /= 2) {
    if (DecodeReal(element, code | bit) <= std::abs(value)) code |= bit;
  }
  return std::signbit(value) ? code | sign_bit : code;
}

std::optional<Real> ToInteger(const CastRule& rule, Real value) {
  const auto [lowest, modulus] = GetRange(rule.to);
  const Real highest = lowest + (modulus - 1);
  value = std::trunc(value) + 0;
  if (value >= lowest && value <= highest) return value;
  if (rule.overflow == Overflow::kSaturate) {
    return std::isnan(value) ? 0 : std::clamp(value, lowest, highest);
  }
  if (rule.overflow == Overflow::kWrap && !IsFloat(rule.from)) return Wrap(rule.to, value);
  return std::nullopt;
}

std::optional<Real> ToFloat(const CastRule& rule, Real value) {
  const FloatProperties to = GetProperties(rule.to);
  const bool saturate = rule.overflow == Overflow::kSaturate;
  if (std::isnan(value)) return kNan;
  if (std::isinf(value)) {
    const bool clamps = saturate && to.largest < GetProperties(rule.from).largest;
    if (to.has_infinity && !clamps) return value;
  } else {
    const Real step =
        std::ldexp(1.0L, std::max(std::ilogb(value), to.min_exponent) - to.mantissa_bits);
    const bool chop = rule.truncate && IsFloat(rule.from);
    value = step * (chop ? std::trunc(value / step) : std::rint(value / step));
    if (std::abs(value) <= to.largest) return to.has_minus_zero ? value : value + 0;
  }
  if (rule.overflow == Overflow::kRefuse) return std::nullopt;
  if (saturate) return std::copysign(to.largest, value);
  return to.has_infinity ? std::copysign(kInf, value) : kNan;
}

}  // namespace

Value DecodeValue(Element element, const void* data) {
  const Element part = GetRealElement(element);
  const auto read = [&](int64_t index) {
    uint64_t code = 0;
    std::memcpy(&code, static_cast<const char*>(data) + index * GetElementSize(part),
                GetElementSize(part));
    return DecodeReal(part, code);
  };
  return {read(0), IsComplex(element) ? read(1) : 0};
}

std::string EncodeValue(Element element, Value value) {
  const Element part = GetRealElement(element);
  if (IsComplex(element)) return EncodeValue(part, value.real()) + EncodeValue(part, value.imag());
  const uint64_t code = EncodeReal(element, value.real());
  return {reinterpret_cast<const char*>(&code), GetElementInfo(element).size};
}

std::optional<Value> Cast(const CastRule& rule, Value value) {
  if (rule.from == rule.to) return value;
  if (rule.to == Element::kBool) return value == Value(0) ? 0 : 1;
  const CastRule parts = {GetRealElement(rule.from), GetRealElement(rule.to), rule.truncate,
                          rule.overflow};
  const auto cast = IsFloat(parts.to) ? ToFloat : ToInteger;
  const std::optional<Real> real = cast(parts, value.real());
  const std::optional<Real> imaginary = IsComplex(rule.to) ? cast(parts, value.imag()) : 0;
  if (!real || !imaginary) return std::nullopt;
  return Value(*real, *imaginary);
}

std::optional<Value> Compute(Arithmetic arithmetic, Element element, Real value, Real operand) {
  const auto compute = [&](auto x, auto y) {
    return std::array{x + y, x - y, x * y, x / y}[static_cast<size_t>(arithmetic)];
  };
  // Real has too few digits to round a double correctly in two steps, but enough for the others.
  const Real result =
      element == Element::kDouble
          ? compute(static_cast<double>(value), static_cast<double>(operand))
          : *ToFloat({Element::kDouble, element, false, Overflow::kWrap}, compute(value, operand));
  if (std::isinf(result) && !std::isinf(value)) return std::nullopt;
  return result;
}

bool IsSameValue(Value a, Value b) {
  const auto same = [](Real x, Real y) {
    return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
  };
  return same(a.real(), b.real()) && same(a.imag(), b.imag());
}

std::vector<int64_t> ListTileSources(std::span<const int64_t> shape,
                                     std::span<const int64_t> multiples) {
  std::vector<int64_t> sources = {0};
  for (size_t d = 0; d < shape.size(); ++d) {
    std::vector<int64_t> deeper;
    for (const int64_t outer : sources) {
      for (int64_t i = 0; i < shape[d] * multiples[d]; ++i) {
        deeper.push_back(outer * shape[d] + i % shape[d]);
      }
    }
    sources = std::move(deeper);
  }
  return sources;
}

}  // namespace tilecast::model
