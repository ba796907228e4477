#include "core/engine/spec_check.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/violation_collector.h"
#include "core/kernels/bounds.h"
#include "core/tensor/number.h"

namespace tilecast {
namespace {

bool MatchesShape(const SpecBinding& binding, Dims shape) {
  const Spec& spec = *binding.spec;
  const size_t rank = spec.shape.size() + binding.batch_dims;
  if (spec.has_unknown_rank ? shape.size() < rank : shape.size() != rank) return false;
  return std::ranges::equal(
      spec.shape, shape.last(spec.shape.size()),
      [](int64_t expected, int64_t actual) { return expected == kAnySize || expected == actual; });
}

std::string FormatExpectedShape(const SpecBinding& binding) {
  const Spec& spec = *binding.spec;
  std::string shape = FormatDims(spec.shape);
  if (spec.has_unknown_rank) shape.insert(1, spec.shape.empty() ? "..." : "..., ");
  if (binding.batch_dims == 0) return shape;
  return absl::StrCat(shape, " after ", FormatCount(binding.batch_dims, "batch dimension"));
}

CheckDescription DescribeSpec(const SpecBinding& binding) {
  const Spec& spec = *binding.spec;
  CheckDescription description;
  description.report.set_stage(binding.stage);
  v1::SpecRef& reference = *description.report.mutable_spec();
  reference.set_name(spec.proto.name());
  reference.set_version(spec.version);
  reference.set_batch_dims(binding.batch_dims);
  if (binding.stage == v1::STAGE_OUTPUT_SPEC) description.name = "output ";
  if (binding.stage == v1::STAGE_OP) description.name = "clip to ";
  absl::StrAppend(&description.name, "spec ", QuoteText(spec.proto.name()), " v", spec.version);
  return description;
}

class BoundsCheck final : public BoundsStep {
 public:
  BoundsCheck(SpecBinding binding, std::shared_ptr<const SpecBounds> bounds, const TensorType& type)
      : BoundsStep({.input_size = type.dtype->size(), .output_size = 0, .can_fail = true},
                   std::move(bounds), type),
        binding_(std::move(binding)) {}

  int64_t Apply(const std::byte* values, const OperandRun& operands,
                std::byte* /*out*/) const override {
    return CountOutside(element(), values, operands.count,
                        {operands.arrays[0], operands.arrays[1], operands.is_uniform});
  }

  std::optional<v1::Violation> FindViolation(const std::byte* data,
                                             OperandArrays operands) const override {
    const Number value = ReadNumber(element(), data);
    const Number minimum = ReadNumber(bounds().compared_as, operands[0]);
    const Number maximum = ReadNumber(bounds().compared_as, operands[1]);
    const auto format = [&](Number number) { return FormatNumber(element(), number); };
    if (value < minimum)
      return MakeViolation(v1::KIND_BELOW_MINIMUM, format(value), format(minimum));
    if (value > maximum)
      return MakeViolation(v1::KIND_ABOVE_MAXIMUM, format(value), format(maximum));
    if (!std::isnan(value)) return std::nullopt;
    return MakeViolation(v1::KIND_NAN, format(value), FormatRange(element(), minimum, maximum));
  }

  CheckDescription DescribeCheck() const override { return DescribeSpec(binding_); }

 private:
  SpecBinding binding_;
};

}  // namespace

std::unique_ptr<CheckFailure> CheckType(const SpecBinding& binding, int order,
                                        const TensorType& type) {
  const bool dtype_matches = binding.spec->dtype == type.dtype;
  const bool shape_matches = MatchesShape(binding, type.shape);
  if (dtype_matches && shape_matches) return nullptr;

  CheckDescription description = AddOpIndex(DescribeSpec(binding), order);
  v1::Report& report = description.report;
  std::string& message = description.name;
  const auto add_violation = [&](v1::Kind kind, std::string_view property,
                                 const std::string& actual, const std::string& expected) {
    absl::StrAppend(&message, report.violations().empty() ? ": the " : "; the ", property, " is ",
                    actual, ", but must be ", expected);
    *report.add_violations() = MakeViolation(kind, actual, expected);
  };
  if (!dtype_matches) {
    add_violation(v1::KIND_DTYPE, "dtype", std::string(type.dtype->name),
                  std::string(binding.spec->dtype->name));
  }
  if (!shape_matches) {
    add_violation(v1::KIND_SHAPE, "shape", FormatDims(type.shape), FormatExpectedShape(binding));
  }
  return std::make_unique<CheckFailure>(absl::InvalidArgumentError(message), std::move(report));
}

std::unique_ptr<Step> MakeBoundsCheck(SpecBinding binding, std::shared_ptr<const SpecBounds> bounds,
                                      const TensorType& type) {
  return std::make_unique<BoundsCheck>(std::move(binding), std::move(bounds), type);
}

BoundsStep::BoundsStep(Traits traits, std::shared_ptr<const SpecBounds> bounds,
                       const TensorType& type)
    : Step(traits), element_(type.dtype->element), bounds_(std::move(bounds)) {
  operands() = {{bounds_->minimum.data(), bounds_->maximum.data()},
                GetElementSize(bounds_->compared_as),
                StridedLayout::Broadcast(bounds_->shape, type.shape)};
}

std::shared_ptr<const SpecBounds> ShareBounds(const SpecPtr& spec) {
  return spec->bounds ? std::shared_ptr<const SpecBounds>(spec, &*spec->bounds) : nullptr;
}

}  // namespace tilecast
