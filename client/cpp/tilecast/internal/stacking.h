// Sends consecutive small tensors of one dtype and shape as one batch item, stacked along a new
// leading dimension. The per-item cost, mostly protobuf's, is then paid once for the stack.

#ifndef TILECAST_INTERNAL_STACKING_H_
#define TILECAST_INTERNAL_STACKING_H_

#include <cstddef>
#include <optional>
#include <span>

#include "tilecast/tensor.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast::client_internal {

struct StackedRequest {
  v1::TransformRequest request;
  // The lowest tensor rank for which `request` is equivalent. Below it, an operand or a negative
  // axis that the tensor alone would reject would address the stack's dimension.
  size_t min_rank = 0;
};

// Rewrites `request` so that it succeeds on a stack only if it does on each tensor, with the same
// results. Returns nullopt if an op is not on the allowlist.
std::optional<StackedRequest> MakeStackedRequest(v1::TransformRequest request);

// The number of leading `inputs`, at least 1, that form a stack.
size_t CountStackable(std::span<const TensorView> inputs, size_t min_rank);

void WriteStack(std::span<const TensorView> inputs, tensorflow::TensorProto& proto);

// Copies the tensor at `index` out of `stack`.
Tensor ExtractFromStack(const TensorView& stack, size_t index);

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_STACKING_H_
