#include "absl/status/status_macros.h"
#include "core/engine/ops/arguments.h"
#include "core/engine/ops/op_table.h"

namespace tilecast {
namespace {

// Restricts the loops of one dimension to [begin, begin + size). That is strided only if the range
// consists of whole iterations of one loop.
bool SliceAxes(int64_t begin, int64_t size, Axes& axes, int64_t& offset) {
  int64_t inner_count = 1;
  for (const Axis& axis : axes) inner_count *= axis.size;
  for (Axis& axis : axes) {
    inner_count /= axis.size;
    offset += begin / inner_count * axis.stride;
    begin %= inner_count;
    if (begin == 0 && size % inner_count == 0) {
      axis.size = size / inner_count;
      return true;
    }
    if (size > inner_count - begin) return false;
    axis.size = 1;
  }
  return true;
}

}  // namespace

absl::Status PlanSlice(const v1::Slice& op, PlanBuilder& builder) {
  const Shape& input_shape = builder.type().shape;
  ABSL_RETURN_IF_ERROR(CheckEntryPerDimension("begin", op.begin_size(), input_shape));
  ABSL_RETURN_IF_ERROR(CheckEntryPerDimension("size", op.size_size(), input_shape));
  Shape shape;
  for (int d = 0; d < op.begin_size(); ++d) {
    if (op.begin(d) < 0 || op.begin(d) > input_shape[d]) {
      return MakeEntryError(
          "begin", d, op.begin(d),
          absl::StrCat("0 to ", input_shape[d], " for shape ", FormatDims(input_shape)));
    }
    const int64_t remaining = input_shape[d] - op.begin(d);
    if (op.size(d) < -1 || op.size(d) > remaining) {
      return MakeEntryError("size", d, op.size(d),
                            absl::StrCat("-1, or 0 to ", remaining, " from index ", op.begin(d),
                                         " of shape ", FormatDims(input_shape)));
    }
    shape.push_back(op.size(d) == -1 ? remaining : op.size(d));
  }
  return builder.AddLayoutOp(shape, [&](SplitLayout& layout) {
    for (int d = 0; d < op.begin_size(); ++d) {
      if (!SliceAxes(op.begin(d), shape[d], layout.dimensions[d], layout.offset)) return false;
    }
    return true;
  });
}

}  // namespace tilecast
