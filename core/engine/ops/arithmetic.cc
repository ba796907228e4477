#include "core/kernels/arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <ranges>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "core/engine/ops/arguments.h"
#include "core/engine/ops/op_table.h"
#include "core/engine/violation_collector.h"
#include "core/kernels/cast.h"
#include "core/tensor/number.h"

namespace tilecast {
namespace {

struct ArithmeticOp {
  Arithmetic arithmetic;
  std::string_view name;
  std::string_view symbol;
};

class ArithmeticStep final : public Step {
 public:
  ArithmeticStep(ArithmeticOp op, bool can_overflow, std::vector<std::byte> constants,
                 Dims constant_shape, const TensorType& type)
      : Step({.input_size = type.dtype->size(),
              .output_size = type.dtype->size(),
              .can_fail = can_overflow,
              .arithmetic = {{op.arithmetic, type.dtype->element}}}),
        op_(op),
        element_(type.dtype->element),
        constants_(std::move(constants)) {
    operands() = {{constants_.data()},
                  type.dtype->size(),
                  StridedLayout::Broadcast(constant_shape, type.shape)};
  }

  int64_t Apply(const std::byte* values, const OperandRun& operands,
                std::byte* out) const override {
    const ArithmeticTerm term = {op_.arithmetic, operands.arrays[0], operands.is_uniform};
    return RunArithmetic(
        {.element = element_, .terms = {&term, 1}, .counts_overflows = traits().can_fail}, values,
        operands.count, out);
  }

  std::optional<v1::Violation> FindViolation(const std::byte* value,
                                             OperandArrays operands) const override {
    std::array<std::byte, kMaxElementSize> result;
    if (Apply(value, {1, operands, true}, result.data()) == 0) return std::nullopt;
    return MakeViolation(v1::KIND_OVERFLOW,
                         absl::StrCat(FormatElement(element_, value), " ", op_.symbol, " ",
                                      FormatElement(element_, operands[0])),
                         FormatRange(element_));
  }

  CheckDescription DescribeCheck() const override {
    CheckDescription description = {.name = std::string(op_.name)};
    description.report.set_stage(v1::STAGE_OP);
    return description;
  }

  int64_t GetConstantBytes() const override { return std::ssize(constants_); }

 private:
  ArithmeticOp op_;
  Element element_;
  std::vector<std::byte> constants_;
};

// Bounds the magnitude of the unrounded results for values up to `magnitude`.
Number BoundResults(Arithmetic arithmetic, Number magnitude, std::span<const double> operands) {
  const auto [smallest, largest] = std::ranges::minmax(
      operands | std::views::transform([](double operand) { return std::abs(operand); }));
  switch (arithmetic) {
    case Arithmetic::kMultiply: return magnitude * largest;
    case Arithmetic::kDivide: return magnitude / smallest;
    default: return magnitude + largest;
  }
}

absl::Status PlanArithmetic(ArithmeticOp op, const v1::Operand& operand, PlanBuilder& builder) {
  const TensorType& type = builder.type();
  const Dtype& dtype = *type.dtype;
  if (!SupportsArithmetic(dtype.element)) {
    return MakeArgumentError("the tensor's dtype is ", dtype.name,
                             "; expected float16, bfloat16, float32 or float64, so cast it first");
  }
  ABSL_ASSIGN_OR_RETURN(const ArrayReader given, ReadOperand(operand, type.shape));

  // The rules apply to the values as rounded to the tensor's dtype.
  const int64_t count = given.type().count;
  std::vector<std::byte> constants(count * dtype.size());
  std::vector<double> rounded(count);
  Caster::For({Element::kDouble, dtype.element, false, Overflow::kWrap})
      .Run(given.data(), count, constants.data());
  Caster::For({dtype.element, Element::kDouble})
      .Run(constants.data(), count, reinterpret_cast<std::byte*>(rounded.data()));
  for (int i = 0; i < count; ++i) {
    const bool is_zero_divisor = op.arithmetic == Arithmetic::kDivide && rounded[i] == 0;
    if (is_zero_divisor || !std::isfinite(rounded[i])) {
      return MakeEntryError(
          "values", i, FormatNumber(Element::kDouble, operand.values(i)),
          absl::StrCat("a number that is ", is_zero_divisor ? "not zero" : "finite", " in ",
                       dtype.name));
    }
  }
  if (type.count == 0) return absl::OkStatus();

  const Number magnitude = BoundResults(op.arithmetic, builder.GetMaxMagnitude(), rounded);
  const bool can_overflow = !Encode(dtype.element, magnitude);
  // Rounding at most doubles a magnitude.
  builder.AddStep(std::make_unique<ArithmeticStep>(op, can_overflow, std::move(constants),
                                                   given.type().shape, type),
                  2 * magnitude);
  return absl::OkStatus();
}

}  // namespace

absl::Status PlanAdd(const v1::Operand& op, PlanBuilder& builder) {
  return PlanArithmetic({Arithmetic::kAdd, "add", "+"}, op, builder);
}

absl::Status PlanSubtract(const v1::Operand& op, PlanBuilder& builder) {
  return PlanArithmetic({Arithmetic::kSubtract, "subtract", "-"}, op, builder);
}

absl::Status PlanMultiply(const v1::Operand& op, PlanBuilder& builder) {
  return PlanArithmetic({Arithmetic::kMultiply, "multiply", "*"}, op, builder);
}

absl::Status PlanDivide(const v1::Operand& op, PlanBuilder& builder) {
  return PlanArithmetic({Arithmetic::kDivide, "divide", "/"}, op, builder);
}

}  // namespace tilecast
