// The vector loops that casts are composed of.

#ifndef TILECAST_CORE_KERNELS_CAST_LOOPS_H_
#define TILECAST_CORE_KERNELS_CAST_LOOPS_H_

#include <cstddef>
#include <cstdint>

#include "core/tensor/element.h"

namespace tilecast {

// Loops have no tail handling: their count is a multiple of this, the most lanes of any target.
inline constexpr int64_t kLoopStride = 64;

// What distinguishes the pairs and modes that share one loop. Values are given by their bits.
struct LoopConstants {
  uint64_t lowest = 0;
  uint64_t highest = ~uint64_t{0};
  uint64_t mask = ~uint64_t{0};
  uint8_t byte_mask = 0xff;  // For integer results of one byte.
  FloatFormat format{};  // Of the float8 that is read or written, or of what kTruncate rounds to.
};

// Takes `count` values. Neither pointer need be aligned. Each loop works on a copy of its
// constants: the compiler would reload the original after every store, which might have changed it.
using Loop = int64_t (*)(const LoopConstants& constants, const std::byte* in, size_t count,
                         std::byte* out);

// The NaNs that a conversion gets right. kAny is slower, and only from a real float of 16 bits or
// more to a real float.
enum class Nans : uint8_t { kCanonical, kAny };

// Each of the two functions below finds the loop for the best instruction set that this CPU has.

// A conversion is right only for values that need no decision: an integer result is in range, a
// NaN is the positive quiet one, and an integer that becomes a narrower float is rounded to odd
// or small. A double of 2^63 or 2^64 gives the largest 64-bit integer.
//
// It returns 0 only if every integer was in [lowest, highest], or every float's `bits & mask` was
// at most `highest` or, with kAny, at least `lowest`. It does not look where every value of the
// source is right.
//
// Float8 converts only to float. Only float and double convert to uint32 and 64-bit integers.
Loop FindConversion(Element from, Element to, Nans nans = Nans::kCanonical);

// These make such values of any others, in the same type.
enum class Adjustment : uint8_t {
  kClamp,          // Any number, to [lowest, highest]. NaN stays.
  kMaskAndCount,   // An integer, to its bits in `mask`. Counts those outside [lowest, highest].
  kRoundToOdd,     // An integer of 32 or 64 bits, to what a float as wide holds exactly.
  kTruncate,       // A float or double toward zero, to the precision of `format`.
  kZeroOutside,    // A float or double that is not in [lowest, highest], to 0. Counts those.
  kQuietNans,      // A float or double. Counts those whose magnitude is in (lowest, highest].
  kQuietNanPairs,  // The same, counting a complex number once.
};

Loop FindAdjustment(Adjustment adjustment, Element element);

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_CAST_LOOPS_H_
