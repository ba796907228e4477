#include "core/spec/spec_bounds.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/kernels/bounds.h"
#include "core/kernels/cast.h"
#include "core/kernels/repeat.h"
#include "core/kernels/strided_copy.h"
#include "core/tensor/number.h"

namespace tilecast {
namespace {

using Bytes = std::vector<std::byte>;

constexpr Number kUnbounded = std::numeric_limits<Number>::infinity();

int64_t MultiplyDims(Dims dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1}, std::multiplies());
}

// Where a type has no infinity, the end of its range leaves a side just as open.
bool WriteBound(Element element, Side side, Number value, std::byte* out) {
  if (std::isnan(value)) return false;
  if (WriteNumber(element, value, out)) return true;
  if (side == Side::kMinimum)
    return value == -kUnbounded && WriteNumber(element, GetMinValue(element), out);
  return value == kUnbounded && WriteNumber(element, GetMaxValue(element), out);
}

Bytes Widen(Element element, const Bytes& values) {
  const int64_t count = std::ssize(values) / GetElementSize(element);
  Bytes wide(count * GetElementSize(GetComparisonElement(element)));
  Caster::For({element, GetComparisonElement(element)}).Run(values.data(), count, wide.data());
  return wide;
}

// The fast path. False if a value may be NaN, inexact or out of range.
bool TryVectorCast(Element from, const std::byte* values, int64_t count, const Dtype& to,
                   std::byte* out) {
  const bool may_be_inexact =
      to.element == Element::kBool || (IsFloat(from) && !IsFloat(to.element));
  if (from != to.element && may_be_inexact) return false;
  if (Caster::For({from, to.element}).Run(values, count, out) > 0) return false;
  const Bytes lowest = Widen(to.element, MakeOpenBound(to, Side::kMinimum).values);
  const Bytes highest = Widen(to.element, MakeOpenBound(to, Side::kMaximum).values);
  return CountOutside(to.element, out, count, {lowest.data(), highest.data(), true}) ==
         0;  // No NaN.
}

Bytes Broadcast(Element element, const Bound& bound, const Shape& shape) {
  const int64_t size = GetElementSize(GetComparisonElement(element));
  Bytes out(MultiplyDims(shape) * size);
  const Bytes widened =
      GetComparisonElement(element) == element ? Bytes() : Widen(element, bound.values);
  CopyStrided(StridedLayout::Broadcast(bound.shape, shape),
              {(widened.empty() ? bound.values : widened).data(), size}, 0, MultiplyDims(shape),
              out.data());
  return out;
}

// In these two, `values` is a series of groups, each of `slices` slices of `slice_bytes`.
bool AreSlicesEqual(const Bytes& values, int64_t slices, int64_t slice_bytes) {
  for (auto group = values.begin(); group != values.end(); group += slices * slice_bytes) {
    if (!std::equal(group + slice_bytes, group + slices * slice_bytes, group)) return false;
  }
  return true;
}

Bytes KeepFirstSlices(const Bytes& values, int64_t slices, int64_t slice_bytes) {
  Bytes kept;
  kept.reserve(values.size() / slices);
  for (auto group = values.begin(); group != values.end(); group += slices * slice_bytes) {
    kept.insert(kept.end(), group, group + slice_bytes);
  }
  return kept;
}

void CollapseDimensions(SpecBounds& bounds) {
  Shape& shape = bounds.shape;
  for (size_t d = 0; d < shape.size(); ++d) {
    const int64_t slice_bytes =
        MultiplyDims(Dims(shape).subspan(d + 1)) * GetElementSize(bounds.compared_as);
    if (shape[d] > 1 && AreSlicesEqual(bounds.minimum, shape[d], slice_bytes) &&
        AreSlicesEqual(bounds.maximum, shape[d], slice_bytes)) {
      bounds.minimum = KeepFirstSlices(bounds.minimum, shape[d], slice_bytes);
      bounds.maximum = KeepFirstSlices(bounds.maximum, shape[d], slice_bytes);
      shape[d] = 1;
    }
  }
  shape.erase(shape.begin(), std::ranges::find_if(shape, [](int64_t size) { return size != 1; }));
}

// How many of `values` lie outside [low, high], entry by entry.
int64_t CountNotBetween(Element element, const Bytes& values, const Bytes& low, const Bytes& high) {
  return CountOutside(element, values.data(), std::ssize(values) / GetElementSize(element),
                      {low.data(), high.data(), false});
}

std::string FormatLocation(int64_t position, Dims shape) {
  return shape.empty() ? "" : absl::StrCat(" at ", FormatDims(UnravelIndex(position, shape)));
}

absl::Status MakeOrderError(Element element, Number minimum, Number maximum,
                            std::string_view location) {
  return absl::InvalidArgumentError(absl::StrCat("the minimum ", FormatNumber(element, minimum),
                                                 " is above the maximum ",
                                                 FormatNumber(element, maximum), location));
}

Shape PadToRank(Dims shape, size_t rank) {
  Shape padded(rank - shape.size(), 1);
  padded.insert(padded.end(), shape.begin(), shape.end());
  return padded;
}

// The tightest value of `bound` for each position of `shape`, which broadcasts to the bound's.
std::vector<Number> FindTightest(Element element, const Bound& bound, Side side, Dims shape) {
  std::vector<Number> tightest(MultiplyDims(shape),
                               side == Side::kMinimum ? -kUnbounded : kUnbounded);
  const auto layout = StridedLayout::Broadcast(shape, PadToRank(bound.shape, shape.size()));
  for (int64_t i = 0; i < layout.count(); ++i) {
    const Number value = ReadNumber(element, &bound.values[i * GetElementSize(element)]);
    Number& entry = tightest[layout.MapPosition(i)];
    entry = side == Side::kMinimum ? std::max(entry, value) : std::min(entry, value);
  }
  return tightest;
}

}  // namespace

Shape BroadcastShapes(Dims a, Dims b) {
  Shape shape = PadToRank(a, std::max(a.size(), b.size()));
  for (size_t back = 1; back <= b.size(); ++back) {
    if (b[b.size() - back] != 1) shape[shape.size() - back] = b[b.size() - back];
  }
  return shape;
}

absl::Status CheckBoundsOrder(Element element, const Bound& minimum, const Bound& maximum) {
  // Along a dimension in which only one bound varies, only its tightest value matters.
  const size_t rank = std::max(minimum.shape.size(), maximum.shape.size());
  Shape shared = PadToRank(minimum.shape, rank);
  std::ranges::transform(shared, PadToRank(maximum.shape, rank), shared.begin(), std::ranges::min);
  const std::vector<Number> lows = FindTightest(element, minimum, Side::kMinimum, shared);
  const std::vector<Number> highs = FindTightest(element, maximum, Side::kMaximum, shared);
  const auto [low, high] = std::ranges::mismatch(lows, highs, std::less_equal());
  return low == lows.end() ? absl::OkStatus() : MakeOrderError(element, *low, *high, "");
}

Bound MakeOpenBound(const Dtype& dtype, Side side) {
  Bound bound{.values = Bytes(dtype.size())};
  WriteBound(dtype.element, side, side == Side::kMinimum ? -kUnbounded : kUnbounded,
             bound.values.data());
  return bound;
}

absl::StatusOr<Bound> ConvertBound(const TensorReader& bound, const Dtype& dtype, Side side) {
  const TensorType& given = bound.type();
  const Element from = given.dtype->element;
  if (!IsFloat(from) && !IsIntegerOrBool(from)) {
    return absl::InvalidArgumentError(absl::StrCat("a bound cannot be ", given.dtype->name));
  }
  Bound result{given.shape, Bytes(given.count * dtype.size())};
  // Only the values that are written out are converted; the last then fills the rest.
  const int64_t stored = bound.stored_count();
  if (stored == 0) return result;
  absl::Status error;
  int64_t position = 0;
  ABSL_RETURN_IF_ERROR(bound.Read(0, stored, [&](const std::byte* data, int64_t count) {
    std::byte* out = &result.values[position * dtype.size()];
    const bool done = TryVectorCast(from, data, count, dtype, out);
    for (int64_t i = 0; i < count && !done && error.ok(); ++i) {
      const Number value = ReadNumber(from, data + i * GetElementSize(from));
      if (WriteBound(dtype.element, side, value, out + i * dtype.size())) continue;
      const std::string cause =
          std::isnan(value) ? "a bound cannot be NaN"
                            : absl::StrCat(dtype.name, " cannot hold ", FormatNumber(from, value));
      error = absl::InvalidArgumentError(cause + FormatLocation(position + i, given.shape));
    }
    position += count;
  }));
  ABSL_RETURN_IF_ERROR(error);
  RepeatInPlace(&result.values[(stored - 1) * dtype.size()], dtype.size(),
                given.count - stored + 1);
  return result;
}

absl::StatusOr<SpecBounds> SpecBounds::Combine(Element element, const Shape& shape,
                                               const Bound& minimum, const Bound& maximum) {
  const Element compared = GetComparisonElement(element);
  SpecBounds both{compared, shape, Broadcast(element, minimum, shape),
                  Broadcast(element, maximum, shape)};
  if (CountNotBetween(compared, both.minimum, both.minimum, both.maximum) == 0) {
    CollapseDimensions(both);
    return both;
  }
  for (int64_t i = 0;; ++i) {
    const Number low = ReadNumber(compared, &both.minimum[i * GetElementSize(compared)]);
    const Number high = ReadNumber(compared, &both.maximum[i * GetElementSize(compared)]);
    if (low > high) return MakeOrderError(element, low, high, FormatLocation(i, shape));
  }
}

bool SpecBounds::operator==(const SpecBounds& other) const {
  return compared_as == other.compared_as && shape == other.shape &&
         CountNotBetween(compared_as, minimum, other.minimum, other.minimum) == 0 &&
         CountNotBetween(compared_as, maximum, other.maximum, other.maximum) == 0;
}

}  // namespace tilecast
