#include "core/engine/ops/arguments.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/base/text.h"
#include "core/engine/plan_builder.h"

namespace tilecast {

absl::Status CheckEntryPerDimension(std::string_view field, int64_t entry_count, Dims shape) {
  if (entry_count == std::ssize(shape)) return absl::OkStatus();
  return MakeArgumentError(field, " has ", FormatCount(entry_count, "value"), "; expected ",
                           shape.size(), ", one per dimension of shape ", FormatDims(shape));
}

absl::Status MakeEntryError(std::string_view field, int64_t index, std::string_view value,
                            std::string_view expected) {
  return MakeArgumentError(field, "[", index, "] is ", value, "; expected ", expected);
}

absl::Status MakeEntryError(std::string_view field, int64_t index, int64_t value,
                            std::string_view expected) {
  return MakeEntryError(field, index, absl::StrCat(value), expected);
}

absl::StatusOr<ArrayReader> ReadOperand(const v1::Operand& operand, Dims tensor_shape) {
  if (operand.shape().empty() && operand.values().empty()) {
    return MakeArgumentError("values is empty; expected at least one");
  }
  const Dims given(operand.shape().data(), operand.shape().size());
  const int64_t value_count = operand.values_size();
  const Dims shape = given.empty() && value_count > 1 ? Dims(&value_count, 1) : given;
  const auto fits = [](int64_t size, int64_t target) { return size == 1 || size == target; };
  if (shape.size() > tensor_shape.size() ||
      !std::ranges::equal(shape, tensor_shape.last(shape.size()), fits)) {
    return MakeArgumentError("the operand's shape ", FormatDims(shape),
                             " does not broadcast onto the tensor's shape ",
                             FormatDims(tensor_shape));
  }
  ABSL_ASSIGN_OR_RETURN(const Dtype* float64, LookUpDtype(tensorflow::DT_DOUBLE));
  ABSL_ASSIGN_OR_RETURN(TensorType type,
                        TensorType::Of(*float64, Shape(shape.begin(), shape.end())));
  if (type.count != value_count) {
    return MakeArgumentError("values has ", FormatCount(value_count, "value"), "; expected ",
                             type.count, " for shape ", FormatDims(shape));
  }
  return ArrayReader(std::move(type), reinterpret_cast<const std::byte*>(operand.values().data()));
}

}  // namespace tilecast
