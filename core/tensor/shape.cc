#include "core/tensor/shape.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace tilecast {
namespace {

absl::StatusOr<Shape> ReadDims(const tensorflow::TensorShapeProto& proto, int64_t min_size) {
  if (proto.dim_size() > kMaxRank) {
    return absl::InvalidArgumentError(
        absl::StrCat("rank ", proto.dim_size(), " is above the maximum, ", kMaxRank));
  }
  Shape shape;
  for (const auto& dim : proto.dim()) shape.push_back(dim.size());
  if (std::ranges::any_of(shape, [&](int64_t size) { return size < min_size; })) {
    return absl::InvalidArgumentError(
        absl::StrCat("shape ", FormatDims(shape), " has a dimension below ", min_size));
  }
  return shape;
}

}  // namespace

absl::StatusOr<Shape> ReadPartialShape(const tensorflow::TensorShapeProto& proto) {
  if (proto.unknown_rank() && proto.dim_size() > 0) {
    return absl::InvalidArgumentError("a shape cannot have both unknown_rank and dimensions");
  }
  return ReadDims(proto, kAnySize);
}

absl::StatusOr<Shape> ReadShape(const tensorflow::TensorShapeProto& proto) {
  if (proto.unknown_rank()) {
    return absl::InvalidArgumentError("a tensor's shape cannot have unknown_rank");
  }
  return ReadDims(proto, 0);
}

void WriteShape(Dims shape, tensorflow::TensorShapeProto& proto) {
  for (const int64_t size : shape) proto.add_dim()->set_size(size);
}

absl::StatusOr<int64_t> CountElements(Dims shape, int64_t element_size) {
  // Every partial product must fit, as in TensorFlow, even if a later dimension is 0.
  int64_t count = 1;
  int64_t bytes = 0;
  bool overflow = false;
  for (const int64_t size : shape) overflow |= __builtin_mul_overflow(count, size, &count);
  if (overflow || __builtin_mul_overflow(count, element_size, &bytes)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the size of shape ", FormatDims(shape), " overflows int64"));
  }
  return count;
}

Shape UnravelIndex(int64_t position, Dims shape) {
  Shape index(shape.size());
  for (size_t d = shape.size(); d-- > 0;) {
    index[d] = position % shape[d];
    position /= shape[d];
  }
  return index;
}

std::string FormatDims(Dims dims) {
  constexpr size_t kShownCount = 8;
  if (dims.size() <= 2 * kShownCount) return absl::StrCat("[", absl::StrJoin(dims, ", "), "]");
  return absl::StrCat("[", absl::StrJoin(dims.first(kShownCount), ", "), ", (",
                      dims.size() - 2 * kShownCount, " more), ",
                      absl::StrJoin(dims.last(kShownCount), ", "), "]");
}

}  // namespace tilecast
