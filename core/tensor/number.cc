#include "core/tensor/number.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <format>

namespace tilecast {
namespace {

constexpr Number kInfinity = std::numeric_limits<Number>::infinity();
constexpr Number kNan = std::numeric_limits<Number>::quiet_NaN();

Number DecodeFloat(const FloatFormat& format, uint64_t code) {
  if (code == format.nan()) return kNan;
  const uint64_t magnitude = code & (format.sign_bit() - 1);
  const Number sign = code == magnitude ? 1 : -1;
  if (magnitude > format.max_finite()) {
    return format.has_infinity() && magnitude == format.past_finite() ? sign * kInfinity : kNan;
  }
  // Subnormals, whose exponent field is 0, are spaced like the values whose field is 1.
  const uint64_t binade = std::max<uint64_t>(magnitude >> format.mantissa_bits, 1) - 1;
  const uint64_t steps = magnitude - (binade << format.mantissa_bits);
  const int exponent = static_cast<int>(binade) + format.min_exponent() - format.mantissa_bits;
  return sign * std::ldexp(static_cast<Number>(steps), exponent);
}

// The code of a finite `magnitude` as a real number: its fraction is what rounding must remove.
// `round` does that before the exponent is added, which would cost precision.
template <class Round>
Number ComputeMagnitudeCode(const FloatFormat& format, Number magnitude, Round round) {
  const int exponent = std::max(std::ilogb(magnitude), format.min_exponent());
  const Number steps = round(std::ldexp(magnitude, format.mantissa_bits - exponent));
  return std::ldexp(static_cast<Number>(exponent - format.min_exponent()), format.mantissa_bits) +
         steps;
}

std::optional<uint64_t> EncodeFloat(const FloatFormat& format, Number value) {
  if (std::isnan(value)) return format.nan();
  const uint64_t sign = std::signbit(value) ? format.sign_bit() : 0;
  if (std::isinf(value)) {
    if (!format.has_infinity()) return std::nullopt;
    return sign | format.past_finite();
  }
  const Number code =
      ComputeMagnitudeCode(format, std::abs(value), [](Number x) { return std::rint(x); });
  if (code > static_cast<Number>(format.max_finite())) return std::nullopt;
  if (code == 0 && format.specials == Specials::kNanForMinusZero) return 0;
  return sign | static_cast<uint64_t>(code);
}

// 2^n, for n from 0 to 64.
Number ComputePowerOfTwo(int n) {
  return n == 0 ? 1 : 2 * static_cast<Number>(uint64_t{1} << (n - 1));
}

uint64_t GetIntegerMask(Element element) {
  return ~uint64_t{0} >> (64 - GetElementInfo(element).integer_bits);
}

}  // namespace

Number GetMaxValue(Element element) {
  const ElementInfo& info = GetElementInfo(element);
  if (IsFloat(element)) return DecodeFloat(info.format, info.format.max_finite());
  return ComputePowerOfTwo(info.integer_bits - (info.category == Category::kSigned ? 1 : 0)) - 1;
}

Number GetMinValue(Element element) {
  if (IsFloat(element)) return -GetMaxValue(element);
  return GetElementInfo(element).category == Category::kSigned ? -GetMaxValue(element) - 1 : 0;
}

Number Decode(Element element, uint64_t code) {
  if (IsFloat(element)) return DecodeFloat(GetElementInfo(element).format, code);
  const auto value = static_cast<Number>(code & GetIntegerMask(element));
  return value > GetMaxValue(element)
             ? value - ComputePowerOfTwo(GetElementInfo(element).integer_bits)
             : value;
}

std::optional<uint64_t> Encode(Element element, Number value) {
  if (IsFloat(element)) return EncodeFloat(GetElementInfo(element).format, value);
  if (value != std::trunc(value) || value < GetMinValue(element) || value > GetMaxValue(element)) {
    return std::nullopt;
  }
  const auto magnitude = static_cast<uint64_t>(std::abs(value));
  return (value < 0 ? 0 - magnitude : magnitude) & GetIntegerMask(element);
}

uint64_t EncodeFloor(Element element, Number magnitude) {
  return static_cast<uint64_t>(ComputeMagnitudeCode(GetElementInfo(element).format,
                                                    std::min(magnitude, GetMaxValue(element)),
                                                    [](Number x) { return std::floor(x); }));
}

Number ReadNumber(Element element, const std::byte* data) {
  uint64_t code = 0;
  std::memcpy(&code, data, GetElementInfo(element).size);
  return Decode(element, code);
}

bool WriteNumber(Element element, Number value, std::byte* data) {
  const std::optional<uint64_t> code = Encode(element, value);
  if (code) std::memcpy(data, &*code, GetElementInfo(element).size);
  return code.has_value();
}

std::optional<ParsedNumber> ParseNumber(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  const int rounding_mode = std::fegetround();
  std::fesetround(FE_DOWNWARD);
  const Number below = std::strtold(terminated.c_str(), &end);
  std::fesetround(FE_UPWARD);
  const Number above = std::strtold(terminated.c_str(), &end);
  std::fesetround(rounding_mode);
  if (text.empty() || end != terminated.c_str() + terminated.size()) return std::nullopt;
  if (below == above || std::isnan(below)) return ParsedNumber{below};
  uint8_t low_byte = 0;
  std::memcpy(&low_byte, &below, 1);
  return ParsedNumber{low_byte % 2 == 1 ? below : above, /*is_exact=*/false};
}

std::string FormatNumber(Element element, Number value) {
  if (element == Element::kBool) return value != 0 ? "true" : "false";
  if (std::isnan(value)) return "nan";
  const bool is_integer = value == std::trunc(value) && std::abs(value) < 1e16L;
  if (!IsFloat(element) || is_integer) return std::format("{:.0f}", value);
  if (element == Element::kDouble) return std::format("{}", static_cast<double>(value));
  if (element == Element::kFloat) return std::format("{}", static_cast<float>(value));
  for (int digits = 1;; ++digits) {
    std::string text = std::format("{:.{}g}", value, digits);
    if (Encode(element, std::strtold(text.c_str(), nullptr)) == Encode(element, value)) return text;
  }
}

std::string FormatElement(Element element, const std::byte* data) {
  const Element part = GetRealElement(element);
  std::string real = FormatNumber(part, ReadNumber(part, data));
  if (!IsComplex(element)) return real;
  const std::string imaginary = FormatNumber(part, ReadNumber(part, data + GetElementSize(part)));
  return real + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
}

}  // namespace tilecast
