// Random ops and specs, each applied at once to a scalar model of the tensor.

#ifndef TILECAST_TESTS_SUPPORT_RANDOM_PIPELINE_H_
#define TILECAST_TESTS_SUPPORT_RANDOM_PIPELINE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tensorflow/core/protobuf/struct.pb.h"
#include "tests/support/palette_tensor.h"
#include "tests/support/random.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast::test {

// The earliest check that a tensor fails.
struct ExpectedFailure {
  v1::Report
      report;  // Its violations have only their indexes, and its count is of distinct elements.
  int64_t max_count;  // With each copy that a tile made of an element.
};

// The model runs one op after another on the whole tensor, and shares no logic with the planner.
class RandomPipeline {
 public:
  // No tile exceeds `max_count` elements. The names of the specs start with `name`.
  RandomPipeline(Random& random, const PaletteTensor& input, int64_t max_count, std::string name);

  v1::Op AddOp();
  v1::Op AddCastOrTile();
  v1::SpecRef AddSpecCheck(v1::Stage stage);

  const PaletteTensor& result() const { return tensor_; }
  const std::optional<ExpectedFailure>& failure() const { return failure_; }
  const std::vector<tensorflow::BoundedTensorSpecProto>& specs() const { return specs_; }

 private:
  // A constant, and for each element of the tensor the palette index of its entry.
  struct BroadcastConstant {
    PaletteTensor tensor;
    std::vector<uint32_t> picks;
  };
  struct RandomBounds {
    std::optional<BroadcastConstant> minimum;
    std::optional<BroadcastConstant> maximum;
  };
  using ElementFunction = std::function<std::optional<model::Value>(model::Value, model::Real)>;

  void AddTile(v1::Tile& op);
  void AddTranspose(v1::Transpose& op);
  void AddReshape(v1::Reshape& op);
  void AddSlice(v1::Slice& op);
  void AddReverse(v1::Reverse& op);
  void AddCast(v1::Cast& op, const Dtype& target);
  void AddArithmetic(v1::Op& op);
  void AddClip(v1::Clip& op);

  // `map_index` takes an index of `shape` to one of the current shape.
  void Gather(const Shape& shape, const std::function<void(Shape&)>& map_index);
  // Replaces each element by `function` of it and its constant. None means that the element fails.
  void MapElements(const Dtype& target, const BroadcastConstant* constant, v1::Stage stage,
                   const ElementFunction& function);
  BroadcastConstant MakeConstant(const std::vector<model::Real>& values, int64_t batch_dims);
  RandomBounds MakeBounds(int64_t batch_dims, bool is_tight);
  v1::SpecRef AddSpec(RandomBounds& bounds, bool is_tight);
  void RecordFailure(v1::Stage stage, const Shape& shape, std::vector<int64_t> positions);

  Random& random_;
  Shape input_shape_;
  int64_t max_count_;
  std::string name_;
  PaletteTensor tensor_;
  std::vector<int64_t> origins_;  // For each element, its position in the input.
  int op_index_ = -1;
  std::optional<ExpectedFailure> failure_;
  std::vector<tensorflow::BoundedTensorSpecProto> specs_;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_RANDOM_PIPELINE_H_
