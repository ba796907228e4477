#include "core/engine/plan_builder.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/base/text.h"
#include "core/tensor/buffer.h"

namespace tilecast {
namespace {

std::optional<StridedLayout> Compose(const StridedLayout& layout, Dims shape,
                                     PlanBuilder::LayoutOp apply) {
  std::optional<SplitLayout> split = SplitLayout::Create(layout, shape);
  if (!split || !apply(*split)) return std::nullopt;
  return split->Merge();
}

}  // namespace

PlanBuilder::PlanBuilder(Plan& plan, const CatalogSnapshot& catalog)
    : plan_(plan), catalog_(catalog) {
  plan.output = plan.input;
  if (plan.input.count > 0) AddStage(StridedLayout(plan.input.count));
}

absl::Status PlanBuilder::SetDtype(const Dtype& dtype) {
  plan_.output.dtype = &dtype;
  return CountElements(type().shape, dtype.size()).status();
}

absl::Status PlanBuilder::Reshape(Shape shape) {
  ABSL_ASSIGN_OR_RETURN(plan_.output, TensorType::Of(*type().dtype, std::move(shape)));
  return absl::OkStatus();
}

void PlanBuilder::AddStage(StridedLayout layout) {
  const int64_t size = type().dtype->size();
  plan_.stages.push_back({std::move(layout), size, size});
  last_stage_drops_elements_ = false;
}

absl::Status PlanBuilder::AddLayoutOp(Shape result_shape, LayoutOp apply) {
  ABSL_ASSIGN_OR_RETURN(TensorType result, TensorType::Of(*type().dtype, std::move(result_shape)));
  if (result.count == 0) {
    plan_.output = std::move(result);
    return absl::OkStatus();
  }

  const StridedLayout identity(type().count);
  StridedLayout alone = *Compose(identity, type().shape, apply);
  if (alone != identity) {
    const bool is_first_stage = plan_.stages.size() == 1;
    std::optional<StridedLayout> composed =
        is_first_stage ? alone : Compose(plan_.stages.back().layout, type().shape, apply);
    const bool joins_stage = composed && !WouldHoldDroppedElements(*composed, alone) &&
                             ShouldMoveStepsPast(result.count) && TryMoveSteps(apply);
    if (!joins_stage) {
      AddStage(std::move(alone));
    } else if (is_first_stage) {
      // The first stage has no copy, so its steps move to a new one.
      AddStage(std::move(alone));
      Stage& first = plan_.stages.front();
      std::swap(first.steps, plan_.stages.back().steps);
      first.output_size = plan_.stages.back().input_size = first.input_size;
    } else {
      plan_.stages.back().layout = *std::move(composed);
    }
    last_stage_drops_elements_ |= result.count < type().count;
    plan_.drops_elements |= last_stage_drops_elements_;
  }
  plan_.output = std::move(result);
  return absl::OkStatus();
}

// Whether a second copy is better than `composed`, whose window has the gaps that a slice leaves.
bool PlanBuilder::WouldHoldDroppedElements(const StridedLayout& composed,
                                           const StridedLayout& alone) const {
  if (!last_stage_drops_elements_) return false;
  const Stage& stage = plan_.stages.back();
  const int64_t window = composed.GetMinWindow(/*can_reread=*/false);
  return window > kChunkBytes / stage.input_size &&
         window / 2 > std::max(stage.layout.GetMinWindow(false), alone.GetMinWindow(false));
}

// Whether the last stage's steps should run after a layout op that gives `result_count` elements.
bool PlanBuilder::ShouldMoveStepsPast(int64_t result_count) const {
  const Stage& stage = plan_.stages.back();
  if (stage.steps.empty()) return true;
  if (result_count > type().count) return false;  // They would run on every copy.
  if (result_count < type().count) return !CanFail(stage.steps);
  // In the first stage, staying costs no second copy, so the narrower elements are the ones copied.
  return plan_.stages.size() > 1 || stage.output_size >= stage.input_size;
}

// Applies a layout op to the operands of all steps of the last stage, or of none.
bool PlanBuilder::TryMoveSteps(LayoutOp apply) {
  const Steps& steps = plan_.stages.back().steps;
  absl::InlinedVector<StridedLayout, 4> layouts;
  for (const std::unique_ptr<Step>& step : steps) {
    const StridedLayout& current = step->operands().layout();
    std::optional<StridedLayout> layout =
        current.is_uniform() ? current : Compose(current, type().shape, apply);
    if (!layout) return false;
    layouts.push_back(*std::move(layout));
  }
  for (size_t i = 0; i < steps.size(); ++i) steps[i]->operands().set_layout(std::move(layouts[i]));
  return true;
}

Number PlanBuilder::GetMaxMagnitude() const {
  // Planning a small request should not pay for decoding a float's largest value.
  static const auto dtype_magnitudes = [] {
    std::array<Number, kNumericElements> magnitudes;
    for (size_t i = 0; i < magnitudes.size(); ++i) {
      const Element part = GetRealElement(static_cast<Element>(i));
      magnitudes[i] = std::max(GetMaxValue(part), -GetMinValue(part));
    }
    return magnitudes;
  }();
  return std::min(max_magnitude_, dtype_magnitudes[static_cast<size_t>(type().dtype->element)]);
}

void PlanBuilder::AddStep(std::unique_ptr<Step> step, Number max_magnitude) {
  max_magnitude_ = max_magnitude;
  step->set_order(order_);
  const Step::Traits& traits = step->traits();
  const int64_t output_size = traits.output_size > 0 ? traits.output_size : traits.input_size;
  Stage* stage = &plan_.stages.back();

  // Before the copy, a step runs once for all repeats of an element, or narrows what is copied.
  if (plan_.stages.size() > 1 && stage->steps.empty() && !last_stage_drops_elements_ &&
      step->operands().layout().is_uniform() &&
      (stage->layout.CountCopies() > 1 || output_size < traits.input_size)) {
    stage->input_size = stage->output_size = output_size;
    stage = std::prev(stage);
  }
  stage->output_size = output_size;
  stage->steps.push_back(std::move(step));
}

absl::StatusOr<SpecBinding> PlanBuilder::BindSpec(const v1::SpecRef& reference,
                                                  v1::Stage stage) const {
  if (reference.batch_dims() < 0) {
    return MakeArgumentError("spec ", QuoteText(reference.name()), ": batch_dims ",
                             reference.batch_dims(), " is negative");
  }
  ABSL_ASSIGN_OR_RETURN(SpecPtr spec, catalog_.Find(reference.name(), reference.version()));
  return SpecBinding{std::move(spec), reference.batch_dims(), stage};
}

bool PlanBuilder::MatchType(const SpecBinding& binding) {
  plan_.type_failure = CheckType(binding, order_, type());
  return plan_.type_failure == nullptr;
}

}  // namespace tilecast
