#include "core/engine/planner.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/base/text.h"
#include "core/engine/ops/op_table.h"

namespace tilecast {
namespace {

absl::Status PlanOp(const v1::Op& op, PlanBuilder& builder) {
  switch (op.op_case()) {
#define TILECAST_PLAN_OP(Name, field) \
  case v1::Op::k##Name: return AnnotateStatus(#field, Plan##Name(op.field(), builder));
    TILECAST_FOR_EACH_OP(TILECAST_PLAN_OP)
#undef TILECAST_PLAN_OP
    case v1::Op::OP_NOT_SET: break;
  }
  return MakeArgumentError("it is empty, or of a kind that this release does not have");
}

// The step that checks the bounds of a spec, if it has any and the tensor's type matches.
std::unique_ptr<Step> PlanSpecCheck(const SpecBinding& binding, int order, PlanBuilder& builder) {
  builder.set_order(order);
  if (!builder.MatchType(binding) || !binding.spec->bounds || builder.type().count == 0) {
    return nullptr;
  }
  std::unique_ptr<Step> check = MakeBoundsCheck(binding, ShareBounds(binding.spec), builder.type());
  check->set_order(order);
  return check;
}

// A stage counts too, since it is a pass over its elements even if a later slice removes them.
int64_t GetLargestTensorBytes(const Plan& plan) {
  int64_t bytes = std::max(plan.input.bytes(), plan.output.bytes());
  for (const Stage& stage : plan.stages) {
    const int64_t size = std::min(stage.input_size, stage.output_size);
    bytes = std::max(bytes, std::min(stage.layout.count(), INT64_MAX / size) * size);
  }
  return bytes;
}

}  // namespace

PlanRequest PlanRequest::From(const v1::TransformRequest& request) {
  return {{request.ops().data(), static_cast<size_t>(request.ops_size())},
          request.has_input_spec() ? &request.input_spec() : nullptr,
          request.has_output_spec() ? &request.output_spec() : nullptr,
          request.validate_only()};
}

absl::StatusOr<Plan> MakePlan(const PlanRequest& request, const TensorType& input,
                              const CatalogSnapshot& catalog, const EngineLimits& limits) {
  ABSL_RETURN_IF_ERROR(limits.ops.Check(std::ssize(request.ops)));
  Plan plan = {.input = input, .validate_only = request.validate_only};
  PlanBuilder builder(plan, catalog);

  std::optional<SpecBinding> input_spec;
  std::optional<SpecBinding> output_spec;
  if (request.input_spec != nullptr) {
    ABSL_ASSIGN_OR_RETURN(input_spec, builder.BindSpec(*request.input_spec, v1::STAGE_INPUT_SPEC));
    plan.input_spec_version = input_spec->spec->version;
  }
  if (request.output_spec != nullptr) {
    ABSL_ASSIGN_OR_RETURN(output_spec,
                          builder.BindSpec(*request.output_spec, v1::STAGE_OUTPUT_SPEC));
    plan.output_spec_version = output_spec->spec->version;
  }

  // The input spec comes first, so that a wrong rank is its report and not an op's error.
  if (input_spec) plan.input_check = PlanSpecCheck(*input_spec, kInputSpecOrder, builder);
  if (plan.type_failure) return plan;
  for (int index = 0; index < std::ssize(request.ops) && !plan.type_failure; ++index) {
    builder.set_order(index);
    const absl::Status status = PlanOp(*request.ops[index], builder);
    if (!status.ok()) return AnnotateStatus(absl::StrCat("op ", index), status);
  }
  ABSL_RETURN_IF_ERROR(limits.result_size.Check(GetLargestTensorBytes(plan)));
  if (output_spec && !plan.type_failure) {
    plan.output_check = PlanSpecCheck(*output_spec, kOutputSpecOrder, builder);
  }
  return plan;
}

}  // namespace tilecast
