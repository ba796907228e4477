#include <bitset>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/engine/ops/arguments.h"
#include "core/engine/ops/op_table.h"

namespace tilecast {

absl::Status PlanTranspose(const v1::Transpose& op, PlanBuilder& builder) {
  const Shape& input_shape = builder.type().shape;
  ABSL_RETURN_IF_ERROR(CheckEntryPerDimension("perm", op.perm_size(), input_shape));
  Shape shape;
  std::bitset<kMaxRank> is_listed;
  for (int d = 0; d < op.perm_size(); ++d) {
    const int source = op.perm(d);
    if (source < 0 || source >= op.perm_size()) {
      return MakeEntryError("perm", d, source, absl::StrCat("0 to ", op.perm_size() - 1));
    }
    if (is_listed[source]) return MakeEntryError("perm", d, source, "each dimension only once");
    is_listed[source] = true;
    shape.push_back(input_shape[source]);
  }
  return builder.AddLayoutOp(std::move(shape), [&](SplitLayout& layout) {
    const auto dimensions = std::exchange(layout.dimensions, {});
    for (const int source : op.perm()) layout.dimensions.push_back(dimensions[source]);
    return true;
  });
}

}  // namespace tilecast
