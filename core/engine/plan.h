// What a request reduces to, decided before any of its values is read.

#ifndef TILECAST_CORE_ENGINE_PLAN_H_
#define TILECAST_CORE_ENGINE_PLAN_H_

#include <cstdint>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "core/engine/check_failure.h"
#include "core/engine/step.h"
#include "core/kernels/strided_layout.h"
#include "core/tensor/tensor_type.h"

namespace tilecast {

// One pass over a tensor: a strided copy of the previous stage's output, then fused steps.
struct Stage {
  StridedLayout layout;  // The identity in the first stage, which reads the input.
  int64_t input_size;    // Of an element, in bytes, before and after the steps.
  int64_t output_size;
  Steps steps;
};

// For one execution, since its steps cache their expanded operands.
struct Plan {
  // Under `validate_only`, the result is computed only for a check or for the size of its strings.
  bool ComputesResult() const {
    if (type_failure || output.count == 0) return false;
    return !validate_only || output_check || (drops_elements && output.dtype->is_string());
  }

  TensorType input;
  TensorType output;
  std::unique_ptr<Step> input_check;  // The specs' bounds, if they have any.
  std::unique_ptr<Step> output_check;

  // Empty if the input is. If only the output is, they end before the op that made it empty.
  absl::InlinedVector<Stage, 2> stages;

  int64_t input_spec_version = 0;
  int64_t output_spec_version = 0;
  bool validate_only = false;
  bool drops_elements = false;  // Whether a stage reads only part of its input.

  // A dtype or shape that a spec refuses. Planning stopped there. Under `validate_only`, the checks
  // before it run first, unless it is the input spec's.
  std::unique_ptr<CheckFailure> type_failure;
};

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_PLAN_H_
