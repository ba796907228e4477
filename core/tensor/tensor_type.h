// The dtype and shape of a tensor.

#ifndef TILECAST_CORE_TENSOR_TENSOR_TYPE_H_
#define TILECAST_CORE_TENSOR_TENSOR_TYPE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"

namespace tilecast {

struct TensorType {
  const Dtype* dtype = nullptr;
  Shape shape;
  int64_t count = 0;  // Of elements.

  // INVALID_ARGUMENT if the size in bytes overflows int64.
  static absl::StatusOr<TensorType> Of(const Dtype& dtype, Shape shape);

  int64_t bytes() const { return count * dtype->size(); }
};

}  // namespace tilecast

#endif  // TILECAST_CORE_TENSOR_TENSOR_TYPE_H_
