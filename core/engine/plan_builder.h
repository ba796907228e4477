// What an op uses to add itself to a plan.

#ifndef TILECAST_CORE_ENGINE_PLAN_BUILDER_H_
#define TILECAST_CORE_ENGINE_PLAN_BUILDER_H_

#include <cstdint>
#include <limits>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/engine/plan.h"
#include "core/engine/spec_check.h"
#include "core/engine/split_layout.h"
#include "core/spec/catalog_snapshot.h"
#include "core/tensor/number.h"

namespace tilecast {

// Arranges ops into as few stages as possible, with the result of running them one after another.
//
// Layout ops compose into a stage's layout. A step commutes with a layout op if its operands get
// the same op, so steps move to whichever side of the copy is cheaper. A step that can fail never
// moves past a slice, which would hide the elements that the slice removes.
class PlanBuilder {
 public:
  // Applies an op to the layout of a tensor of the current shape. Returns false if the result is no
  // strided layout, which must not happen for a contiguous tensor.
  using LayoutOp = absl::FunctionRef<bool(SplitLayout&)>;

  static constexpr Number kUnknownMagnitude = std::numeric_limits<Number>::max();

  // Borrows both. The plan's `input` is set.
  PlanBuilder(Plan& plan, const CatalogSnapshot& catalog);

  // Of the tensor after the ops so far.
  const TensorType& type() const { return plan_.output; }

  // The order, as in Step, of what is added from now on.
  void set_order(int order) { order_ = order; }

  // Each of these three fails if the size of the result overflows.
  absl::Status SetDtype(const Dtype& dtype);
  absl::Status Reshape(Shape shape);  // REQUIRES: the same number of elements.
  absl::Status AddLayoutOp(Shape result_shape, LayoutOp apply);

  // REQUIRES: the tensor has elements, and the step's operands are broadcast to its shape.
  // `max_magnitude` bounds its finite results, if it can bound them more tightly than their dtype.
  void AddStep(std::unique_ptr<Step> step, Number max_magnitude = kUnknownMagnitude);

  // An upper bound on the magnitude of the tensor's finite values. It lets an op prove that it
  // cannot fail, so that it needs no check and can move past a slice. REQUIRES: a numeric dtype.
  Number GetMaxMagnitude() const;

  absl::StatusOr<SpecBinding> BindSpec(const v1::SpecRef& reference, v1::Stage stage) const;

  // Whether the tensor has the spec's dtype and shape. If not, sets the plan's `type_failure`.
  bool MatchType(const SpecBinding& binding);

 private:
  void AddStage(StridedLayout layout);
  bool WouldHoldDroppedElements(const StridedLayout& composed, const StridedLayout& alone) const;
  bool ShouldMoveStepsPast(int64_t result_count) const;
  bool TryMoveSteps(LayoutOp apply);

  Plan& plan_;
  const CatalogSnapshot& catalog_;
  int order_ = kInputSpecOrder;
  Number max_magnitude_ = kUnknownMagnitude;
  bool last_stage_drops_elements_ = false;
};

// For an op's arguments. The planner adds the op's index.
absl::Status MakeArgumentError(const auto&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_PLAN_BUILDER_H_
