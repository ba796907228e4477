#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/base/text.h"
#include "core/engine/ops/arguments.h"
#include "core/engine/ops/op_table.h"

namespace tilecast {

absl::Status PlanReshape(const v1::Reshape& op, PlanBuilder& builder) {
  if (op.shape_size() > kMaxRank) {
    return MakeArgumentError("shape has ", op.shape_size(), " dimensions; expected at most ",
                             kMaxRank);
  }
  Shape shape(op.shape().begin(), op.shape().end());
  std::optional<int> inferred;
  for (int d = 0; d < op.shape_size(); ++d) {
    if (shape[d] < -1) return MakeEntryError("shape", d, shape[d], "0 or more, or -1");
    if (shape[d] != -1) continue;
    if (inferred) return MakeEntryError("shape", d, -1, "at most one -1");
    inferred = d;
    shape[d] = 1;
  }

  const TensorType& input = builder.type();
  ABSL_ASSIGN_OR_RETURN(const int64_t count, CountElements(shape, 1));
  if (inferred && count == 0) {
    return MakeEntryError("shape", *inferred, -1, "0 or more, since another dimension is 0");
  }
  if (inferred ? input.count % count != 0 : input.count != count) {
    return MakeArgumentError("shape is ", FormatDims(Dims(op.shape().data(), shape.size())),
                             ", which does not fit the ", FormatCount(input.count, "element"),
                             " of shape ", FormatDims(input.shape));
  }
  if (inferred) shape[*inferred] = input.count / count;
  return builder.Reshape(std::move(shape));
}

}  // namespace tilecast
