#include <utility>

#include "absl/status/status_macros.h"
#include "core/engine/ops/arguments.h"
#include "core/engine/ops/op_table.h"

namespace tilecast {

absl::Status PlanTile(const v1::Tile& op, PlanBuilder& builder) {
  Shape shape = builder.type().shape;
  ABSL_RETURN_IF_ERROR(CheckEntryPerDimension("multiples", op.multiples_size(), shape));
  for (int d = 0; d < op.multiples_size(); ++d) {
    if (op.multiples(d) < 0) return MakeEntryError("multiples", d, op.multiples(d), "0 or more");
    if (__builtin_mul_overflow(shape[d], op.multiples(d), &shape[d])) {
      return MakeArgumentError("multiples[", d, "] is ", op.multiples(d), ", so dimension ", d,
                               " of shape ", FormatDims(builder.type().shape), " overflows int64");
    }
  }
  return builder.AddLayoutOp(std::move(shape), [&](SplitLayout& layout) {
    for (int d = 0; d < op.multiples_size(); ++d) {
      Axes& axes = layout.dimensions[d];
      axes.insert(axes.begin(), {op.multiples(d), 0});
    }
    return true;
  });
}

}  // namespace tilecast
