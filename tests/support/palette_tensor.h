// Random tensors, in random encodings.

#ifndef TILECAST_TESTS_SUPPORT_PALETTE_TENSOR_H_
#define TILECAST_TESTS_SUPPORT_PALETTE_TENSOR_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"
#include "tensorflow/core/framework/tensor.pb.h"
#include "tests/support/model.h"
#include "tests/support/random.h"

namespace tilecast::test {

inline int64_t GetElementCount(const Shape& shape) { return CountElements(shape, 1).value(); }

// A tensor of a few distinct values, so that the model is quick even on a large one.
struct PaletteTensor {
  static constexpr int kSize = 8;

  // Of any dtype and shape. The palette's first six entries are common, and are small numbers that
  // many casts accept. The other two are rare, and are any bits.
  static PaletteTensor Make(Random& random, int64_t max_count);

  const Dtype* dtype = nullptr;
  Shape shape;
  std::vector<std::string> palette;  // Each value's bytes.
  std::vector<uint32_t> picks;       // For each element, which of them it is.

  model::Value GetValue(uint32_t pick) const;
  std::vector<model::Real> ListRealValues() const;  // Of the palette.

  // Elements [begin, end) as a tensor of `as_shape`, in a random encoding.
  tensorflow::TensorProto Encode(int64_t begin, int64_t end, const Shape& as_shape,
                                 Random& random) const;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_PALETTE_TENSOR_H_
