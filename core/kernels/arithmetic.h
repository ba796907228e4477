// Elementwise arithmetic on float16, bfloat16, float32 and float64.

#ifndef TILECAST_CORE_KERNELS_ARITHMETIC_H_
#define TILECAST_CORE_KERNELS_ARITHMETIC_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/tensor/element.h"

namespace tilecast {

enum class Arithmetic : uint8_t { kAdd, kSubtract, kMultiply, kDivide };

constexpr bool SupportsArithmetic(Element element) {
  return IsFloat(element) && GetElementSize(element) > 1;
}

// One op. Its operands are finite: an entry for each value, or one for all if `is_uniform`.
struct ArithmeticTerm {
  Arithmetic arithmetic;
  const std::byte* operands;
  bool is_uniform;
};

// Ops that are applied in turn while the values stay in registers. Each rounds once to `element`.
struct ArithmeticChain {
  Element element;  // Of the operands and the results. SupportsArithmetic is true for it.
  std::span<const ArithmeticTerm> terms;
  bool reads_uint8 = false;  // Whether the values are uint8. REQUIRES: `element` is float32.
  bool counts_overflows = true;
};

// With `counts_overflows`, returns how many finite values give a result that is not finite; else 0.
// The ranges do not overlap, and need not be aligned.
int64_t RunArithmetic(const ArithmeticChain& chain, const std::byte* values, int64_t count,
                      std::byte* out);

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_ARITHMETIC_H_
