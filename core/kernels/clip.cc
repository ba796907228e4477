#include "core/kernels/clip.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "core/kernels/cast.h"
#include "core/kernels/lane_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/clip.cc"
#include "hwy/foreach_target.h"  // Must precede highway.h.
#include "hwy/highway.h"

#include "core/kernels/floats-inl.h"
#include "core/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecast::HWY_NAMESPACE {
namespace {

template <class T, class V>
HWY_INLINE V ClipLanes(V value, V minimum, V maximum) {
  if constexpr (std::is_integral_v<T>) {
    return hn::Min(hn::Max(value, minimum), maximum);
  } else {
    const V key = ToComparable<T>(value);
    const V clipped =
        hn::IfThenElse(key < ToComparable<T>(minimum), minimum,
                       hn::IfThenElse(key > ToComparable<T>(maximum), maximum, value));
    if constexpr (std::is_floating_point_v<T>) return clipped;
    const auto is_nan = hn::Abs(key) > SetBits(hn::DFromV<V>(), kFormatOf<T>.past_finite());
    return hn::IfThenElse(is_nan, value, clipped);
  }
}

template <class T, bool kIsUniform>
void RunClip(const std::byte* values, size_t count, const Bounds bounds, std::byte* out) {
  const hn::ScalableTag<ComparisonLane<T>> d;
  const auto minimum = BroadcastFirstLane(d, bounds.minimum);
  const auto maximum = BroadcastFirstLane(d, bounds.maximum);
  const auto clip = [&](const auto& load) TILECAST_IN_LOOP {
    if constexpr (kIsUniform) return ClipLanes<T>(load(values), minimum, maximum);
    return ClipLanes<T>(load(values), load(bounds.minimum), load(bounds.maximum));
  };
  MapLanes(d, count, out, clip);
}

void ClipForTarget(Element element, const std::byte* values, size_t count, const Bounds& bounds,
                   std::byte* out) {
  DispatchOnLaneType(element, [&]<class T>(T) {
    if constexpr (!std::is_same_v<T, Float8>) {
      (bounds.uniform ? RunClip<T, true> : RunClip<T, false>)(values, count, bounds, out);
    }
  });
}

}  // namespace
}  // namespace tilecast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecast {

HWY_EXPORT(ClipForTarget);

void ClipToBounds(Element element, const std::byte* values, int64_t count, const Bounds& bounds,
                  std::byte* out) {
  const Element compared = GetComparisonElement(element);
  if (compared == element) {
    return HWY_DYNAMIC_DISPATCH(ClipForTarget)(element, values, count, bounds, out);
  }
  // Both casts are exact, since the bounds are values of `element`.
  const Caster& widen = Caster::For({element, compared});
  const Caster& narrow = Caster::For({compared, element});
  constexpr int64_t kBlockElements = 2048;
  alignas(64) std::array<std::byte, kBlockElements * sizeof(float)> block;
  for (int64_t i = 0; i < count; i += kBlockElements) {
    const int64_t block_count = std::min(count - i, kBlockElements);
    widen.Run(values + i, block_count, block.data());
    HWY_DYNAMIC_DISPATCH(ClipForTarget)(compared, block.data(), block_count,
                                        bounds.Advance(i * GetElementSize(compared)), block.data());
    narrow.Run(block.data(), block_count, out + i);
  }
}

}  // namespace tilecast
#endif
