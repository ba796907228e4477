#include "core/kernels/bounds.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "core/kernels/cast.h"
#include "core/kernels/lane_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/bounds.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecast::HWY_NAMESPACE {
namespace {

template <class T, bool kUniform>
size_t CountOutsideLanes(const std::byte* values, size_t count, Bounds bounds) {
  const hn::ScalableTag<ComparisonLane<T>> d;
  const size_t lanes = hn::Lanes(d);
  // Of the `n` values from `i` on. Any lanes past them are unspecified.
  const auto inside = [&](size_t i, size_t n) TILECAST_IN_LOOP {
    const auto load = [&](const std::byte* data) TILECAST_IN_LOOP {
      return ToComparable<T>(n == lanes ? LoadLanes(d, data, i) : LoadPartialLanes(d, data, i, n));
    };
    const auto bound = [&](const std::byte* entries) TILECAST_IN_LOOP {
      if constexpr (kUniform) {
        return ToComparable<T>(BroadcastFirstLane(d, entries));
      } else {
        return load(entries);
      }
    };
    const auto v = load(values);
    return hn::And(v >= bound(bounds.minimum), v <= bound(bounds.maximum));
  };

  // Counting is slower than testing whether the count is 0.
  if (count >= lanes) {
    const size_t last = count - lanes;
    auto all = inside(last, lanes);
    HWY_UNROLL(4)
    for (size_t i = 0; i < last; i += lanes) all = hn::And(all, inside(i, lanes));
    if (hn::AllTrue(d, all)) return 0;
  }
  size_t outside = 0;
  for (size_t i = 0; i < count; i += lanes) {
    const size_t n = std::min(count - i, lanes);
    outside += hn::CountTrue(d, hn::AndNot(inside(i, n), hn::FirstN(d, n)));
  }
  return outside;
}

size_t CountOutsideForTarget(Element element, const std::byte* values, size_t count,
                             const Bounds& bounds) {
  return DispatchOnLaneType(element, [&]<class T>(T) {
    using Compared = hwy::If<std::is_arithmetic_v<T>, T, Half>;
    return bounds.uniform ? CountOutsideLanes<Compared, true>(values, count, bounds)
                          : CountOutsideLanes<Compared, false>(values, count, bounds);
  });
}

}  // namespace
}  // namespace tilecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecast {

HWY_EXPORT(CountOutsideForTarget);

int64_t CountOutside(Element element, const std::byte* values, int64_t count,
                     const Bounds& bounds) {
  const Element compared = GetComparisonElement(element);
  // A block that has a violation is read twice.
  constexpr int64_t kBlockElements = 8192;
  std::array<std::byte, kBlockElements * sizeof(float)> widened;
  size_t outside = 0;
  for (int64_t i = 0; i < count; i += kBlockElements) {
    const int64_t n = std::min(count - i, kBlockElements);
    const std::byte* block = values + i * GetElementSize(element);
    if (compared != element) {
      Caster::For({element, compared}).Run(block, n, widened.data());
      block = widened.data();
    }
    outside += HWY_DYNAMIC_DISPATCH(CountOutsideForTarget)(
        compared, block, static_cast<size_t>(n), bounds.Advance(i * GetElementSize(compared)));
  }
  return static_cast<int64_t>(outside);
}

}  // namespace tilecast
#endif
