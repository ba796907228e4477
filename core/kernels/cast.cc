#include "core/kernels/cast.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/kernels/cast_steps.h"
#include "core/tensor/number.h"

namespace tilecast {
namespace {

// Between steps, values pass through a block small enough that one step's loads overlap the
// previous step's stores.
constexpr int64_t kBlockElements = 512;

template <int64_t kElements>
struct alignas(64) Scratch : std::array<std::byte, kElements * kMaxElementSize> {};

int64_t RunSteps(const Caster::Steps& steps, const std::byte* in, int64_t count, std::byte* out) {
  std::array<Scratch<kBlockElements>, 2> scratch;
  int64_t sum = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Caster::Step& step = steps[i];
    std::byte* result = i + 1 == steps.size() ? out : scratch[i % 2].data();
    const size_t values = static_cast<size_t>(count) * step.values_per_element;
    const int64_t counted = step.loop(step.constants, in, values, result);
    if (step.is_counted) sum += counted;
    in = result;
  }
  return sum;
}

// How many elements of `size` bytes come before the start of a cache line.
int64_t CountUntilCacheLine(const std::byte* data, int64_t size) {
  return static_cast<int64_t>((0 - reinterpret_cast<uintptr_t>(data)) % 64) / size;
}

bool CanRefuse(const CastRule& rule) {
  const Element from = GetRealElement(rule.from);
  const Element to = GetRealElement(rule.to);
  if (to == Element::kBool || rule.overflow == Overflow::kSaturate) return false;
  if (IsFloat(from) && !IsFloat(to)) return true;
  if (rule.overflow == Overflow::kWrap) return false;
  const bool loses_infinity = IsFloat(from) && GetElementInfo(from).format.has_infinity() &&
                              !GetElementInfo(to).format.has_infinity();
  return loses_infinity || GetMaxValue(from) > GetMaxValue(to) ||
         GetMinValue(from) < GetMinValue(to);
}

}  // namespace

Caster::Caster(const CastRule& rule)
    : rule_(rule), can_refuse_(CanRefuse(rule)), chains_(PlanChains(rule)) {}

const Caster& Caster::For(CastRule rule) {
  struct Slot {
    std::once_flag built;
    const Caster* caster = nullptr;
  };
  constexpr size_t kModes = size_t{2} * 3;
  static std::array<Slot, kNumericElements * kNumericElements * kModes> slots;

  const size_t pair =
      static_cast<size_t>(rule.from) * kNumericElements + static_cast<size_t>(rule.to);
  Slot& slot =
      slots[pair * kModes + 2 * static_cast<size_t>(rule.overflow) + (rule.truncate ? 1 : 0)];
  std::call_once(slot.built, [&] { slot.caster = new Caster(rule); });
  return *slot.caster;
}

int64_t Caster::Run(const std::byte* in, int64_t count, std::byte* out) const {
  const int64_t in_size = GetElementSize(rule_.from);
  const int64_t out_size = GetElementSize(rule_.to);
  if (rule_.from == rule_.to) {
    std::copy_n(in, count * in_size, out);
    return 0;
  }

  // A vector that straddles two cache lines is slow, so a long run aligns its wider side.
  constexpr int64_t kMinAlignedCount = 4096;
  int64_t head = 0;
  if (count > kMinAlignedCount) {
    head =
        in_size > out_size ? CountUntilCacheLine(in, in_size) : CountUntilCacheLine(out, out_size);
  }
  const int64_t tail = count - (count - head) % kLoopStride;
  return RunPadded(in, head, out) +
         RunStrides(in + head * in_size, tail - head, out + head * out_size) +
         RunPadded(in + tail * in_size, count - tail, out + tail * out_size);
}

// `count` is a multiple of kLoopStride.
int64_t Caster::RunStrides(const std::byte* in, int64_t count, std::byte* out) const {
  const int64_t in_size = GetElementSize(rule_.from);
  const int64_t out_size = GetElementSize(rule_.to);
  const Steps* steps = &chains_.front();
  int64_t refused = 0;
  for (int64_t i = 0; i < count;) {
    // A single step needs no block. Its runs double, which bounds the work that a retry repeats.
    const int64_t n = std::min(count - i, kBlockElements + (steps->size() == 1 ? i : 0));
    const int64_t counted = RunSteps(*steps, in + i * in_size, n, out + i * out_size);
    if (counted > 0 && steps != &chains_.back()) {
      ++steps;
    } else {
      refused += counted;
      i += n;
    }
  }
  return refused;
}

// Less than a stride, which is padded with zeros, since they fit every type.
int64_t Caster::RunPadded(const std::byte* in, int64_t count, std::byte* out) const {
  if (count == 0) return 0;
  Scratch<kLoopStride> padded_in;
  Scratch<kLoopStride> padded_out;
  std::byte* padding = std::copy_n(in, count * GetElementSize(rule_.from), padded_in.data());
  std::fill_n(padding, (kLoopStride - count) * GetElementSize(rule_.from), std::byte{0});
  const int64_t refused = RunStrides(padded_in.data(), kLoopStride, padded_out.data());
  std::copy_n(padded_out.data(), count * GetElementSize(rule_.to), out);
  return refused;
}

}  // namespace tilecast
