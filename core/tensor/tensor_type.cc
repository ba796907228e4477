#include "core/tensor/tensor_type.h"

#include <utility>

#include "absl/status/status_macros.h"

namespace tilecast {

absl::StatusOr<TensorType> TensorType::Of(const Dtype& dtype, Shape shape) {
  ABSL_ASSIGN_OR_RETURN(const int64_t count, CountElements(shape, dtype.size()));
  return TensorType{&dtype, std::move(shape), count};
}

}  // namespace tilecast
