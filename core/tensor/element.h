// The memory layout of one element of a tensor. Free of protobuf, so that kernels can use it.

#ifndef TILECAST_CORE_TENSOR_ELEMENT_H_
#define TILECAST_CORE_TENSOR_ELEMENT_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace tilecast {

static_assert(std::endian::native == std::endian::little,
              "tensor_content is little-endian and is used in place");

// Dtypes that share a layout, such as int8 and qint8, share an Element.
enum class Element : uint8_t {
  kBool,
  kInt4,  // In the low four bits of a byte; the high four are zero.
  kUint4,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kE5m2,
  kE4m3fn,
  kE4m3fnuz,
  kE4m3b11fnuz,
  kE5m2fnuz,
  kHalf,
  kBfloat16,
  kFloat,
  kDouble,
  kComplex64,
  kComplex128,
  kString,  // A std::string_view, so that strings tile as any fixed-size element does.
};

inline constexpr size_t kNumericElements = static_cast<size_t>(Element::kString);
inline constexpr size_t kMaxElementSize = 16;

// What a float format does with the codes that are not finite numbers.
enum class Specials : uint8_t {
  kIeee,             // The top exponent holds the infinities and NaNs.
  kNanOnly,          // No infinity; all ones is NaN.
  kNanForMinusZero,  // No infinity; the sign bit alone is NaN.
};

// A binary floating-point format. A "code" is a value's bits; a "magnitude" leaves out the sign.
struct FloatFormat {
  int bits = 0;
  int mantissa_bits = 0;
  int bias = 0;
  Specials specials = Specials::kIeee;

  constexpr bool has_infinity() const { return specials == Specials::kIeee; }
  constexpr int min_exponent() const { return 1 - bias; }
  constexpr uint64_t sign_bit() const { return uint64_t{1} << (bits - 1); }

  // The magnitude of the largest finite value.
  constexpr uint64_t max_finite() const {
    if (has_infinity()) return sign_bit() - (uint64_t{1} << mantissa_bits) - 1;
    return sign_bit() - (specials == Specials::kNanOnly ? 2 : 1);
  }

  // What an overflow becomes: infinity if there is one, else NaN.
  constexpr uint64_t past_finite() const { return max_finite() + 1; }

  // The positive quiet NaN.
  constexpr uint64_t nan() const {
    return past_finite() | (has_infinity() ? uint64_t{1} << (mantissa_bits - 1) : 0);
  }
};

enum class Category : uint8_t { kBool, kSigned, kUnsigned, kFloat, kComplex, kString };

struct ElementInfo {
  size_t size = 0;  // In bytes.
  Category category = Category::kBool;
  int integer_bits = 0;  // For bools and integers.
  FloatFormat format{};  // For floats, and for each part of a complex number.
};

namespace element_internal {

constexpr ElementInfo Integer(Category category, int bits) {
  return {.size = static_cast<size_t>(bits + 7) / 8, .category = category, .integer_bits = bits};
}

constexpr ElementInfo Float(int bits, int mantissa_bits, int bias,
                            Specials specials = Specials::kIeee) {
  return {.size = static_cast<size_t>(bits) / 8,
          .category = Category::kFloat,
          .format = {bits, mantissa_bits, bias, specials}};
}

constexpr ElementInfo Complex(ElementInfo part) {
  return {.size = 2 * part.size, .category = Category::kComplex, .format = part.format};
}

// In the order of Element.
inline constexpr std::array<ElementInfo, kNumericElements + 1> kInfo = {
    Integer(Category::kBool, 1),
    Integer(Category::kSigned, 4),
    Integer(Category::kUnsigned, 4),
    Integer(Category::kSigned, 8),
    Integer(Category::kUnsigned, 8),
    Integer(Category::kSigned, 16),
    Integer(Category::kUnsigned, 16),
    Integer(Category::kSigned, 32),
    Integer(Category::kUnsigned, 32),
    Integer(Category::kSigned, 64),
    Integer(Category::kUnsigned, 64),
    Float(8, 2, 15),
    Float(8, 3, 7, Specials::kNanOnly),
    Float(8, 3, 8, Specials::kNanForMinusZero),
    Float(8, 3, 11, Specials::kNanForMinusZero),
    Float(8, 2, 16, Specials::kNanForMinusZero),
    Float(16, 10, 15),
    Float(16, 7, 127),
    Float(32, 23, 127),
    Float(64, 52, 1023),
    Complex(Float(32, 23, 127)),
    Complex(Float(64, 52, 1023)),
    {.size = sizeof(std::string_view), .category = Category::kString},
};

}  // namespace element_internal

constexpr const ElementInfo& GetElementInfo(Element element) {
  return element_internal::kInfo[static_cast<size_t>(element)];
}

// Signed, like the element counts and offsets that it multiplies.
constexpr int64_t GetElementSize(Element element) {
  return static_cast<int64_t>(GetElementInfo(element).size);
}

constexpr bool IsFloat(Element element) {
  return GetElementInfo(element).category == Category::kFloat;
}
constexpr bool IsComplex(Element element) {
  return GetElementInfo(element).category == Category::kComplex;
}
constexpr bool IsIntegerOrBool(Element element) {
  return GetElementInfo(element).integer_bits != 0;
}

// The type of a complex element's parts. Any other element is its own real part.
constexpr Element GetRealElement(Element element) {
  if (element == Element::kComplex64) return Element::kFloat;
  return element == Element::kComplex128 ? Element::kDouble : element;
}

// String elements, which unlike the others are always aligned.
inline std::span<const std::string_view> AsStrings(const std::byte* data, int64_t count) {
  return {reinterpret_cast<const std::string_view*>(data), static_cast<size_t>(count)};
}

}  // namespace tilecast

#endif  // TILECAST_CORE_TENSOR_ELEMENT_H_
