#include "core/kernels/clip.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/base/text.h"
#include "core/engine/ops/arguments.h"
#include "core/engine/ops/op_table.h"
#include "core/spec/spec_bounds.h"
#include "core/tensor/number.h"

namespace tilecast {
namespace {

class ClipStep final : public BoundsStep {
 public:
  ClipStep(std::shared_ptr<const SpecBounds> bounds, bool owns_bounds, const TensorType& type)
      : BoundsStep({.input_size = type.dtype->size(),
                    .output_size = type.dtype->size(),
                    .can_fail = false},
                   std::move(bounds), type),
        owns_bounds_(owns_bounds) {}

  int64_t Apply(const std::byte* values, const OperandRun& operands,
                std::byte* out) const override {
    ClipToBounds(element(), values, operands.count,
                 {operands.arrays[0], operands.arrays[1], operands.is_uniform}, out);
    return 0;
  }

  int64_t GetConstantBytes() const override {
    return owns_bounds_ ? 2 * std::ssize(bounds().minimum) : 0;
  }

 private:
  bool owns_bounds_;
};

absl::StatusOr<std::shared_ptr<const SpecBounds>> CombineBounds(const Dtype& dtype,
                                                                const Bound& minimum,
                                                                const Bound& maximum) {
  ABSL_ASSIGN_OR_RETURN(
      SpecBounds bounds,
      SpecBounds::Combine(dtype.element, BroadcastShapes(minimum.shape, maximum.shape), minimum,
                          maximum));
  return std::make_shared<const SpecBounds>(std::move(bounds));
}

absl::StatusOr<Bound> ReadBound(const v1::Operand& operand, Side side, const TensorType& type) {
  ABSL_ASSIGN_OR_RETURN(const ArrayReader given, ReadOperand(operand, type.shape));
  for (int i = 0; i < operand.values_size() && !IsFloat(type.dtype->element); ++i) {
    // The caller's integer may have been rounded on its way into a double.
    const double value = operand.values(i);
    if (std::isfinite(value) && std::abs(value) > 0x1p53) {
      return MakeEntryError("values", i, FormatNumber(Element::kDouble, value),
                            "at most 2^53 in magnitude; clip to a spec for a larger integer");
    }
  }
  return ConvertBound(given, *type.dtype, side);
}

absl::Status AddClipStep(const Bound& minimum, const Bound& maximum, PlanBuilder& builder) {
  ABSL_ASSIGN_OR_RETURN(auto bounds, CombineBounds(*builder.type().dtype, minimum, maximum));
  if (builder.type().count > 0) {
    builder.AddStep(
        std::make_unique<ClipStep>(std::move(bounds), /*owns_bounds=*/true, builder.type()));
  }
  return absl::OkStatus();
}

absl::Status PlanClipToValues(const v1::Clip& op, PlanBuilder& builder) {
  const TensorType& type = builder.type();
  const Bound no_minimum = MakeOpenBound(*type.dtype, Side::kMinimum);
  const Bound no_maximum = MakeOpenBound(*type.dtype, Side::kMaximum);
  Bound minimum = no_minimum;
  Bound maximum = no_maximum;
  if (op.has_minimum()) {
    ABSL_ASSIGN_OR_RETURN(minimum, ReadBound(op.minimum(), Side::kMinimum, type),
                          AnnotateStatus("minimum", _));
  }
  if (op.has_maximum()) {
    ABSL_ASSIGN_OR_RETURN(maximum, ReadBound(op.maximum(), Side::kMaximum, type),
                          AnnotateStatus("maximum", _));
  }
  if (minimum.values.empty() || maximum.values.empty())
    return absl::OkStatus();  // So is the tensor.

  // Bounds such as [N, 1] and [M] would take N * M entries together, so each gets its own step.
  const absl::StatusOr<int64_t> combined_count =
      CountElements(BroadcastShapes(minimum.shape, maximum.shape), 1);
  const int64_t largest_count =
      std::max(std::ssize(minimum.values), std::ssize(maximum.values)) / type.dtype->size();
  if (combined_count.value_or(0) == largest_count) return AddClipStep(minimum, maximum, builder);
  ABSL_RETURN_IF_ERROR(CheckBoundsOrder(type.dtype->element, minimum, maximum));
  ABSL_RETURN_IF_ERROR(AddClipStep(minimum, no_maximum, builder));
  return AddClipStep(no_minimum, maximum, builder);
}

absl::Status PlanClipToSpec(const v1::SpecRef& reference, PlanBuilder& builder) {
  const TensorType& type = builder.type();
  ABSL_ASSIGN_OR_RETURN(SpecBinding binding, builder.BindSpec(reference, v1::STAGE_OP));
  if (!builder.MatchType(binding) || type.count == 0) return absl::OkStatus();
  std::shared_ptr<const SpecBounds> bounds = ShareBounds(binding.spec);
  if (bounds == nullptr) {
    ABSL_ASSIGN_OR_RETURN(bounds,
                          CombineBounds(*type.dtype, MakeOpenBound(*type.dtype, Side::kMinimum),
                                        MakeOpenBound(*type.dtype, Side::kMaximum)));
  }
  builder.AddStep(std::make_unique<ClipStep>(bounds, /*owns_bounds=*/false, type));
  // Only NaN can be outside the bounds now.
  if (IsFloat(type.dtype->element)) {
    builder.AddStep(MakeBoundsCheck(std::move(binding), std::move(bounds), type));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status PlanClip(const v1::Clip& op, PlanBuilder& builder) {
  const Dtype& dtype = *builder.type().dtype;
  if (dtype.is_string() || IsComplex(dtype.element)) {
    return MakeArgumentError("the tensor's dtype is ", dtype.name, "; expected a real dtype");
  }
  const bool has_values = op.has_minimum() || op.has_maximum();
  if (has_values == op.has_spec()) {
    return MakeArgumentError(has_values ? "spec is set together with minimum or maximum"
                                        : "minimum, maximum and spec are all unset",
                             "; expected either bounds or a spec");
  }
  return has_values ? PlanClipToValues(op, builder) : PlanClipToSpec(op.spec(), builder);
}

}  // namespace tilecast
