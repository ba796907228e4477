#include "core/kernels/cast.h"

#include <array>
#include <memory>

#include "absl/status/status_macros.h"
#include "core/engine/ops/op_table.h"
#include "core/engine/violation_collector.h"
#include "core/tensor/number.h"

namespace tilecast {
namespace {

class CastStep final : public Step {
 public:
  CastStep(const Caster& caster, const Dtype& target, bool can_fail)
      : Step({.input_size = GetElementSize(caster.rule().from),
              .output_size = target.size(),
              .can_fail = can_fail,
              .casts_uint8_to_float =
                  caster.rule().from == Element::kUint8 && target.element == Element::kFloat}),
        caster_(caster),
        target_(target) {}

  int64_t Apply(const std::byte* values, const OperandRun& operands,
                std::byte* out) const override {
    return caster_.Run(values, operands.count, out);
  }

  std::optional<v1::Violation> FindViolation(const std::byte* value,
                                             OperandArrays /*operands*/) const override {
    std::array<std::byte, kMaxElementSize> result;
    if (caster_.Run(value, 1, result.data()) == 0) return std::nullopt;
    return MakeViolation(v1::KIND_OVERFLOW, FormatElement(caster_.rule().from, value),
                         FormatRange(GetRealElement(target_.element)));
  }

  CheckDescription DescribeCheck() const override {
    CheckDescription description = {
        .name = absl::StrCat("cast to ", target_.name),
        .advice =
            "the overflow mode SATURATE clamps such values, and WRAP does as tf.cast, except "
            "from a float to an integer"};
    description.report.set_stage(v1::STAGE_CAST);
    return description;
  }

 private:
  const Caster& caster_;
  const Dtype& target_;
};

absl::StatusOr<Overflow> ReadOverflow(v1::Overflow overflow) {
  switch (overflow) {
    case v1::OVERFLOW_UNSPECIFIED: return Overflow::kRefuse;
    case v1::OVERFLOW_SATURATE: return Overflow::kSaturate;
    case v1::OVERFLOW_WRAP: return Overflow::kWrap;
    default:
      return MakeArgumentError("overflow has the unknown value ", static_cast<int>(overflow));
  }
}

void AddCastStep(const CastRule& rule, const Dtype& target, PlanBuilder& builder) {
  const Caster& caster = Caster::For(rule);
  // Here an infinity stays infinite, and rounding at most doubles a magnitude.
  const bool keeps_magnitudes =
      SupportsArithmetic(target.element) && rule.overflow != Overflow::kSaturate;
  const Number magnitude =
      keeps_magnitudes ? 2 * builder.GetMaxMagnitude() : PlanBuilder::kUnknownMagnitude;
  const bool always_fits = keeps_magnitudes && magnitude <= GetMaxValue(target.element);
  const bool can_fail = caster.can_refuse() && !always_fits;
  builder.AddStep(std::make_unique<CastStep>(caster, target, can_fail), magnitude);
}

}  // namespace

absl::Status PlanCast(const v1::Cast& op, PlanBuilder& builder) {
  const Dtype& source = *builder.type().dtype;
  ABSL_ASSIGN_OR_RETURN(const Dtype* target, LookUpDtype(op.dtype()));
  ABSL_ASSIGN_OR_RETURN(const Overflow overflow, ReadOverflow(op.overflow()));
  if (source.is_string() != target->is_string()) {
    return absl::UnimplementedError(absl::StrCat("cannot cast ", source.name, " to ", target->name,
                                                 ": strings cast only to strings"));
  }
  if (source.element != target->element && builder.type().count > 0) {
    AddCastStep({source.element, target->element, op.truncate(), overflow}, *target, builder);
  }
  return builder.SetDtype(*target);
}

}  // namespace tilecast
