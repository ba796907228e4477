#include <bitset>

#include "core/engine/ops/arguments.h"
#include "core/engine/ops/op_table.h"

namespace tilecast {

absl::Status PlanReverse(const v1::Reverse& op, PlanBuilder& builder) {
  const Shape& shape = builder.type().shape;
  const int64_t rank = std::ssize(shape);
  std::bitset<kMaxRank> is_reversed;
  for (int i = 0; i < op.axes_size(); ++i) {
    const int axis = op.axes(i);
    if (axis < -rank || axis >= rank) {
      return MakeEntryError("axes", i, axis,
                            absl::StrCat("a dimension of shape ", FormatDims(shape)));
    }
    const int64_t d = axis < 0 ? axis + rank : axis;
    if (is_reversed[d]) return MakeEntryError("axes", i, axis, "each dimension only once");
    is_reversed[d] = true;
  }
  return builder.AddLayoutOp(shape, [&](SplitLayout& layout) {
    for (int64_t d = 0; d < rank; ++d) {
      if (!is_reversed[d]) continue;
      for (Axis& axis : layout.dimensions[d]) {
        layout.offset += (axis.size - 1) * axis.stride;
        axis.stride = -axis.stride;
      }
    }
    return true;
  });
}

}  // namespace tilecast
