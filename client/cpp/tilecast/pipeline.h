// The ops and spec checks to apply to a tensor.

#ifndef TILECAST_PIPELINE_H_
#define TILECAST_PIPELINE_H_

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/tensor/shape.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast {

// Names a registered spec.
struct SpecName {
  std::string name;
  int64_t version = 0;     // 0 for the latest.
  int32_t batch_dims = 0;  // Leading dimensions of the tensor that the spec does not describe.

  v1::SpecRef ToProto() const;
};

struct CastOptions {
  v1::Overflow overflow = v1::OVERFLOW_UNSPECIFIED;  // Refuses a value that does not fit.
  bool truncate = false;                             // Rounds floats toward zero.
};

// A constant that broadcasts onto the tensor from the right: 255, {0.485, 0.456, 0.406}, or
// row-major values with a shape, {{1, 2}, {2, 1}}. Without a shape, one value is a scalar and more
// are a vector.
struct Operand {
  // NOLINTBEGIN(*-explicit-constructor): call sites pass plain numbers and lists.
  Operand(double value) : values{value} {}
  Operand(std::initializer_list<double> values) : values(values) {}
  Operand(std::vector<double> values, Shape shape = {})
      : values(std::move(values)), shape(std::move(shape)) {}
  // A 64-bit integer could change silently on conversion to double.
  template <std::integral T>
    requires(sizeof(T) > sizeof(int32_t))
  Operand(T value) = delete;
  // NOLINTEND(*-explicit-constructor)

  v1::Operand ToProto() const;

  std::vector<double> values;
  Shape shape;
};

// Ops, applied in the order in which they are added, between two optional spec checks:
//
//   Pipeline().CheckInput({"pixels"}).Cast(tensorflow::DT_FLOAT).Divide(255).Transpose({2, 0, 1})
//
// Arguments are validated by the call that runs the pipeline. tensor_service.proto defines each op.
class Pipeline {
 public:
  Pipeline& Tile(const Shape& multiples);
  Pipeline& Cast(tensorflow::DataType dtype, CastOptions options = {});

  Pipeline& Add(const Operand& operand);
  Pipeline& Subtract(const Operand& operand);
  Pipeline& Multiply(const Operand& operand);
  Pipeline& Divide(const Operand& operand);

  // std::nullopt leaves a side unbounded. Write a list as Operand{0, 1}.
  Pipeline& Clip(const std::optional<Operand>& minimum, const std::optional<Operand>& maximum);
  // Clips to the bounds of `spec`, whose dtype and shape the tensor must match.
  Pipeline& Clip(const SpecName& spec);

  Pipeline& Transpose(const std::vector<int32_t>& perm);
  Pipeline& Reshape(const Shape& shape);
  Pipeline& Slice(const Shape& begin, const Shape& size);
  Pipeline& Reverse(const std::vector<int32_t>& axes);

  Pipeline& CheckInput(const SpecName& spec);
  Pipeline& CheckOutput(const SpecName& spec);

  // A request that lacks only its tensor.
  const v1::TransformRequest& request() const { return request_; }

  tensorflow::DataType GetResultDtype(tensorflow::DataType input) const {
    return last_cast_ == tensorflow::DT_INVALID ? input : last_cast_;
  }

 private:
  v1::TransformRequest request_;
  tensorflow::DataType last_cast_ = tensorflow::DT_INVALID;
};

}  // namespace tilecast

#endif  // TILECAST_PIPELINE_H_
