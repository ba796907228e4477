// Casts between numeric elements. docs/semantics.md has the rules.

#ifndef TILECAST_CORE_KERNELS_CAST_H_
#define TILECAST_CORE_KERNELS_CAST_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/kernels/cast_loops.h"
#include "core/tensor/element.h"

namespace tilecast {

enum class Overflow : uint8_t { kRefuse, kSaturate, kWrap };

struct CastRule {
  Element from;
  Element to;
  bool truncate = false;
  Overflow overflow = Overflow::kRefuse;
};

// One cast, as up to three short chains of vector loops. The first, mostly of one loop, only
// converts and detects a value that needs more: a NaN, or one near the end of a range. From there
// on the next takes over. The last handles and counts any value. Immutable, so safe to share
// between threads.
class Caster {
 public:
  // Neither element is a string.
  explicit Caster(const CastRule& rule);

  // The same, built on first use and never freed.
  static const Caster& For(CastRule rule);

  const CastRule& rule() const { return rule_; }

  // False if the rule accepts every value of the source type.
  bool can_refuse() const { return can_refuse_; }

  // Casts `count` elements and returns how many the rule refuses; what is written for those is
  // unspecified. The ranges do not overlap, and need not be aligned.
  int64_t Run(const std::byte* in, int64_t count, std::byte* out) const;

  struct Step {
    Loop loop;
    LoopConstants constants;
    size_t values_per_element;  // Two where the parts of complex numbers are treated alike.
    bool is_counted;            // Whether the loop's return value is a count of unhandled values.
  };
  using Steps = std::vector<Step>;

 private:
  int64_t RunStrides(const std::byte* in, int64_t count, std::byte* out) const;
  int64_t RunPadded(const std::byte* in, int64_t count, std::byte* out) const;

  CastRule rule_;
  bool can_refuse_;
  std::vector<Steps> chains_;
};

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_CAST_H_
