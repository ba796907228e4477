// Shapes, and indexes within them.

#ifndef TILECAST_CORE_TENSOR_SHAPE_H_
#define TILECAST_CORE_TENSOR_SHAPE_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "tensorflow/core/framework/tensor_shape.pb.h"

namespace tilecast {

// One number per dimension, outermost first: a shape, an index, or a tile's multiples.
using Shape = absl::InlinedVector<int64_t, 6>;
using Dims = std::span<const int64_t>;

inline constexpr int kMaxRank = 254;  // TensorFlow's own limit.
inline constexpr int64_t kAnySize = -1;

// The dimensions of a spec's shape, which may be kAnySize. Empty for an unknown rank.
absl::StatusOr<Shape> ReadPartialShape(const tensorflow::TensorShapeProto& proto);

// The shape of a tensor: every dimension is known.
absl::StatusOr<Shape> ReadShape(const tensorflow::TensorShapeProto& proto);

void WriteShape(Dims shape, tensorflow::TensorShapeProto& proto);

// INVALID_ARGUMENT if the elements, or their bytes at `element_size` each, overflow int64.
absl::StatusOr<int64_t> CountElements(Dims shape, int64_t element_size);

// The index of the element at a row-major `position`, which lies within `shape`.
Shape UnravelIndex(int64_t position, Dims shape);

// "[2, 3]". The middle of a very long one is elided, so that a message always fits a gRPC status.
std::string FormatDims(Dims dims);

}  // namespace tilecast

#endif  // TILECAST_CORE_TENSOR_SHAPE_H_
