// A batch gives each tensor the result or the error that a single call gives it.

#include "tilecast/internal/stacking.h"

#include <algorithm>
#include <random>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/library.h"
#include "tests/support/process.h"

namespace tilecast::test {
namespace {

using client_internal::CountStackable;
using client_internal::MakeStackedRequest;

// Every dimension equals the number of tensors, so that an operand or an axis that reaches the
// stack's dimension is not refused for its size.
constexpr int64_t kDimensionSize = 3;

size_t CountStacked(const Pipeline& pipeline, const Shape& shape) {
  const std::vector<float> values(ValueOrThrow(CountElements(shape, sizeof(float))));
  const std::vector inputs(kDimensionSize, ValueOrThrow(TensorView::Of(values, shape)));
  const auto stacked = MakeStackedRequest(pipeline.request());
  return stacked ? CountStackable(inputs, stacked->min_rank) : 1;
}

TEST(StackingTest, StacksOnlyAllowlistedOpsWithinTheTensorsRank) {
  const Pipeline image = Pipeline()
                             .Cast(tensorflow::DT_FLOAT)
                             .Divide(255)
                             .Subtract({1, 2, 3})
                             .Clip(0, std::nullopt)
                             .Reverse({-1, 0})
                             .Slice({0, 1}, {-1, 2})
                             .Transpose({1, 0});
  EXPECT_EQ(CountStacked(image, {3, 3}), 3);
  EXPECT_EQ(CountStacked(Pipeline().Tile({1}), {3}), 1);
  EXPECT_EQ(CountStacked(Pipeline().Reshape({-1}), {3}), 1);
  EXPECT_EQ(CountStacked(Pipeline().Add({1, 2, 3}), {}), 1);
  EXPECT_EQ(CountStacked(Pipeline().Clip(Operand({1, 2, 3}, {1, 3}), 9), {3}), 1);
  EXPECT_EQ(CountStacked(Pipeline().Reverse({-2}), {3}), 1);
}

// A batch resends a failed stack as single items, which would hide an invalid rewrite.
TEST(StackingTest, RewritesOpsForTheLeadingDimension) {
  const auto stacked = MakeStackedRequest(
      Pipeline().Transpose({1, 0}).Reverse({0, -1}).Slice({1}, {2}).Clip(SpecName{"a"}).request());
  Pipeline expected;
  expected.Transpose({0, 2, 1}).Reverse({1, -1}).Slice({0, 1}, {-1, 2}).Clip(SpecName{"a", 0, 1});
  EXPECT_EQ(stacked.value().request.SerializeAsString(), expected.request().SerializeAsString());
}

// Generates pipelines whose ranks and axes are sometimes invalid for the tensors.
class PipelineGenerator {
 public:
  explicit PipelineGenerator(uint32_t seed) : random_(seed) {}

  Pipeline Generate(int rank) {
    Pipeline pipeline;
    if (Draw(0, 5) == 0) pipeline.CheckInput(DrawSpec());
    for (int remaining = Draw(1, 3); remaining > 0; --remaining) AppendOp(rank, pipeline);
    if (Draw(0, 5) == 0) pipeline.CheckOutput(DrawSpec());
    return pipeline;
  }

 private:
  int Draw(int minimum, int maximum) {
    return std::uniform_int_distribution(minimum, maximum)(random_);
  }

  SpecName DrawSpec() { return {"vector", 0, Draw(0, 1)}; }

  Operand DrawOperand(int rank) {
    Shape shape(Draw(0, rank + 1));
    for (int64_t& size : shape) size = Draw(0, 1) == 0 ? 1 : kDimensionSize;
    std::vector<double> values(ValueOrThrow(CountElements(shape, 1)));
    for (double& value : values) value = Draw(1, 9);
    return {values, shape.size() == 1 && Draw(0, 1) == 0 ? Shape() : shape};
  }

  void AppendOp(int rank, Pipeline& pipeline) {
    const int list_size = Draw(0, 7) == 0 ? Draw(0, rank + 1) : rank;
    std::vector<int32_t> perm = MakeIota<int32_t>(list_size);
    std::ranges::shuffle(perm, random_);
    switch (Draw(0, 11)) {
      case 0: pipeline.Add(DrawOperand(rank)); break;
      case 1: pipeline.Subtract(DrawOperand(rank)); break;
      case 2: pipeline.Multiply(DrawOperand(rank)); break;
      case 3: pipeline.Divide(DrawOperand(rank)); break;
      case 4: pipeline.Clip(DrawOperand(rank), std::nullopt); break;
      case 5: pipeline.Clip(DrawSpec()); break;
      case 6: pipeline.Transpose(perm); break;
      case 7: pipeline.Reverse({Draw(-rank - 1, rank)}); break;
      case 8: pipeline.Slice(Shape(list_size, Draw(0, 2)), Shape(list_size, Draw(-1, 2))); break;
      case 9: pipeline.Reshape({Draw(0, 1) == 0 ? -1 : kDimensionSize}); break;
      case 10: pipeline.Tile(Shape(list_size, 2)); break;
      default: pipeline.Cast(tensorflow::DT_HALF);
    }
  }

  std::mt19937 random_;
};

// Any rank from 1, with a bound for each index of the last dimension.
tensorflow::BoundedTensorSpecProto MakeVectorSpec() {
  const std::vector<float> maximum = {4, 30, 100};
  tensorflow::BoundedTensorSpecProto spec;
  spec.set_name("vector");
  spec.set_dtype(tensorflow::DT_FLOAT);
  spec.mutable_shape()->set_unknown_rank(true);
  MakeVectorView(maximum).ToProto(*spec.mutable_maximum());
  return spec;
}

TEST(StackingTest, BatchEqualsSingleCallsForRandomPipelines) {
  const ServerProcess server;
  const Client client({.address = server.address()});
  ValueOrThrow(client.RegisterSpec(MakeVectorSpec()));
  const std::vector<float> values = MakeIota<float>(81);
  int stacked_success_count = 0;
  for (uint32_t seed = 0; seed < 1000; ++seed) {
    const Shape shape(seed % 4, kDimensionSize);
    const Pipeline pipeline = PipelineGenerator(seed).Generate(std::ssize(shape));
    SCOPED_TRACE(FormatDims(shape) + " " + pipeline.request().DebugString());
    const int64_t count = ValueOrThrow(CountElements(shape, 1));
    std::vector<TensorView> inputs;
    inputs.reserve(kDimensionSize);
    for (int64_t i = 0; i < kDimensionSize; ++i) {
      inputs.push_back(
          ValueOrThrow(TensorView::Of(std::span(values).subspan(i * count, count), shape)));
    }

    const auto results = ValueOrThrow(client.TransformBatch(inputs, pipeline));
    for (size_t i = 0; i < inputs.size(); ++i) {
      const absl::StatusOr<Tensor> expected = client.Transform(inputs[i], pipeline);
      ASSERT_EQ(results[i].status().code(), expected.status().code()) << expected.status();
      ASSERT_EQ(results[i].status().message(), expected.status().message());
      if (!expected.ok()) continue;
      ASSERT_EQ(results[i]->shape(), expected->shape());
      ASSERT_TRUE(std::ranges::equal(results[i]->bytes(), expected->bytes()));
    }
    if (results.back().ok() && CountStacked(pipeline, shape) > 1) ++stacked_success_count;
  }
  EXPECT_GT(stacked_success_count, 200);
}

}  // namespace
}  // namespace tilecast::test
