// Turns a request's ops and specs into a plan.

#ifndef TILECAST_CORE_ENGINE_PLANNER_H_
#define TILECAST_CORE_ENGINE_PLANNER_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "core/engine/engine_limits.h"
#include "core/engine/plan.h"
#include "core/spec/catalog_snapshot.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast {

// What to do with a tensor. It borrows from any message that has ops and specs.
struct PlanRequest {
  static PlanRequest From(const v1::TransformRequest& request);

  std::span<const v1::Op* const> ops;
  const v1::SpecRef* input_spec = nullptr;
  const v1::SpecRef* output_spec = nullptr;
  bool validate_only = false;
};

// Fails if the request is malformed, names an unknown spec or exceeds a limit. A dtype or shape
// that a spec refuses is the plan's `type_failure`. The plan borrows nothing.
absl::StatusOr<Plan> MakePlan(const PlanRequest& request, const TensorType& input,
                              const CatalogSnapshot& catalog, const EngineLimits& limits);

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_PLANNER_H_
