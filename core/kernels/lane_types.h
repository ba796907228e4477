// Maps an Element to the C++ type that a kernel is instantiated for.

#ifndef TILECAST_CORE_KERNELS_LANE_TYPES_H_
#define TILECAST_CORE_KERNELS_LANE_TYPES_H_

#include <cstdint>
#include <type_traits>

#include "core/tensor/element.h"

namespace tilecast {

// Floats that CPUs do not compute in. Only their sizes matter.
enum class Float8 : uint8_t {};
enum class Half : uint16_t {};
enum class Bfloat16 : uint16_t {};
enum class ShortHalf : uint8_t {};  // float8_e5m2, as the upper byte of a half.

// Types whose values are read as another's.
enum class Int4 : uint8_t {};
template <class Part>
struct Complex {};

template <class Stored>
struct Unwrapped : std::type_identity<Stored> {};
template <>
struct Unwrapped<Int4> : std::type_identity<int8_t> {};
template <class Part>
struct Unwrapped<Complex<Part>> : std::type_identity<Part> {};

template <class Stored>
using ValueOf = Unwrapped<Stored>::type;

template <class Stored>
inline constexpr bool kIsComplex = std::is_same_v<Stored, Complex<ValueOf<Stored>>>;

// Calls `use` with a value of a real element's type. Bool and the 4-bit integers count as bytes.
template <class Use>
auto DispatchOnLaneType(Element element, Use use) {
  switch (element) {
    case Element::kBool:
    case Element::kUint4:
    case Element::kUint8: return use(uint8_t{});
    case Element::kInt4:
    case Element::kInt8: return use(int8_t{});
    case Element::kInt16: return use(int16_t{});
    case Element::kUint16: return use(uint16_t{});
    case Element::kInt32: return use(int32_t{});
    case Element::kUint32: return use(uint32_t{});
    case Element::kInt64: return use(int64_t{});
    case Element::kUint64: return use(uint64_t{});
    case Element::kHalf: return use(Half{});
    case Element::kBfloat16: return use(Bfloat16{});
    case Element::kFloat: return use(float{});
    case Element::kDouble: return use(double{});
    default: return use(Float8{});
  }
}

// The same for any numeric element, telling int4 from a byte.
template <class Use>
auto DispatchOnStoredType(Element element, Use use) {
  switch (element) {
    case Element::kInt4: return use(Int4{});
    case Element::kComplex64: return use(Complex<float>{});
    case Element::kComplex128: return use(Complex<double>{});
    default: return DispatchOnLaneType(element, use);
  }
}

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_LANE_TYPES_H_
