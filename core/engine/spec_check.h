// Checks a tensor against a spec.

#ifndef TILECAST_CORE_ENGINE_SPEC_CHECK_H_
#define TILECAST_CORE_ENGINE_SPEC_CHECK_H_

#include <cstdint>
#include <memory>

#include "core/engine/check_failure.h"
#include "core/engine/step.h"
#include "core/spec/spec.h"
#include "core/tensor/tensor_type.h"

namespace tilecast {

// A spec as one request uses it.
struct SpecBinding {
  SpecPtr spec;
  int32_t batch_dims;
  v1::Stage stage;
};

// Null if `type` has the spec's dtype and shape. `order` is as in Step.
std::unique_ptr<CheckFailure> CheckType(const SpecBinding& binding, int order,
                                        const TensorType& type);

// A step that fails values outside `bounds`, and NaN, in the name of the spec.
// REQUIRES: `type` has elements and has passed CheckType.
std::unique_ptr<Step> MakeBoundsCheck(SpecBinding binding, std::shared_ptr<const SpecBounds> bounds,
                                      const TensorType& type);

// The base of a step whose operands are a minimum and a maximum.
class BoundsStep : public Step {
 protected:
  BoundsStep(Traits traits, std::shared_ptr<const SpecBounds> bounds, const TensorType& type);

  Element element() const { return element_; }
  const SpecBounds& bounds() const { return *bounds_; }

 private:
  Element element_;
  std::shared_ptr<const SpecBounds> bounds_;
};

// The bounds of `spec`, sharing its lifetime. Null if it has none.
std::shared_ptr<const SpecBounds> ShareBounds(const SpecPtr& spec);

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_SPEC_CHECK_H_
