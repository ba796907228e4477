// The arguments and results of single ops, and how lists of them are planned.

#include <string>
#include <string_view>
#include <vector>

#include "core/codec/report.h"
#include "core/engine/planner.h"
#include "gmock/gmock.h"
#include "tests/unit/job_fixture.h"

namespace tilecast::test {
namespace {

using testing::ElementsAre;

class OpsTest : public JobFixture {
 protected:
  Plan PlanTensor(const tensorflow::TensorProto& tensor, std::string_view rest) const {
    return MakePlan(PlanRequest::From(MakeRequest(tensor, rest)), ReadTensorType(tensor).value(),
                    policy_.catalog, limits_)
        .value();
  }

  const tensorflow::TensorProto floats_ = Tensor(DT_FLOAT, {2, 3}, "float_val: [1, 2, 3, 4, 5, 6]");
};

template <class T>
std::vector<T> GetValues(const Outcome& outcome) {
  std::vector<T> values(outcome.bytes.size() / sizeof(T));
  std::ranges::copy(outcome.bytes, reinterpret_cast<char*>(values.data()));
  return values;
}

TEST_F(OpsTest, NamesTheIndexFieldAndValueOfABadArgument) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "it is empty"},
      {"tile { multiples: [1, -2] }", "tile: multiples[1] is -2; expected 0 or more"},
      {"tile { multiples: 2 }", "tile: multiples has 1 value; expected 2"},
      {"tile { multiples: [4611686018427387906, 1] }",
       "tile: multiples[0] is 4611686018427387906, so"},
      {"cast {}", "cast: the dtype is not set"},
      {"cast { dtype: DT_HALF overflow: 9 }", "cast: overflow has the unknown value 9"},
      {"add {}", "add: values is empty"},
      {"add { values: [1, 2] }",
       "add: the operand's shape [2] does not broadcast onto the tensor's shape [2, 3]"},
      {"add { values: 1 shape: [1, 1, 1] }", "add: the operand's shape [1, 1, 1] does not"},
      {"add { values: 1 shape: -1 }", "add: the operand's shape [-1] does not"},
      {"subtract { values: 1 shape: 3 }", "subtract: values has 1 value; expected 3"},
      {"multiply { values: [1, 1e39, 1] }",
       "multiply: values[1] is 1e+39; expected a number that is finite in float32"},
      {"multiply { values: nan }", "multiply: values[0] is nan"},
      {"divide { values: 1e-60 }",
       "divide: values[0] is 1e-60; expected a number that is not zero in float32"},
      {"clip {}", "clip: minimum, maximum and spec are all unset"},
      {"clip { minimum { values: 0 } spec { name: 's' } }", "clip: spec is set together"},
      {"clip { maximum { values: nan } }", "clip: maximum: a bound cannot be NaN"},
      {"clip { minimum { values: 2 } maximum { values: [3, 1, 3] } }",
       "clip: the minimum 2 is above the maximum 1 at [1]"},
      {"clip { minimum { values: [0, 2] shape: [2, 1] } maximum { values: [3, 1, 3] } }",
       "clip: the minimum 2 is above the maximum 1"},
      {"transpose {}", "transpose: perm has 0 values; expected 2"},
      {"transpose { perm: [0, 2] }", "transpose: perm[1] is 2; expected 0 to 1"},
      {"transpose { perm: [1, 1] }", "transpose: perm[1] is 1; expected each dimension only once"},
      {"reshape { shape: [4, -1] }",
       "reshape: shape is [4, -1], which does not fit the 6 elements"},
      {"reshape {}", "reshape: shape is [], which does not fit"},
      {"reshape { shape: [-1, -1] }", "reshape: shape[1] is -1; expected at most one -1"},
      {"reshape { shape: [-2, 3] }", "reshape: shape[0] is -2"},
      {"reshape { shape: [0, -1] }", "reshape: shape[1] is -1; expected 0 or more"},
      {"slice { begin: [0, 0] size: 1 }", "slice: size has 1 value; expected 2"},
      {"slice { begin: [0, 4] size: [1, 0] }", "slice: begin[1] is 4; expected 0 to 3"},
      {"slice { begin: [1, 0] size: [9223372036854775807, 1] }",
       "slice: size[0] is 9223372036854775807; expected -1, or 0 to 1"},
      {"reverse { axes: -3 }", "reverse: axes[0] is -3; expected a dimension of shape [2, 3]"},
      {"reverse { axes: [1, -1] }", "reverse: axes[1] is -1; expected each dimension only once"},
  };
  for (const auto& [op, message] : cases) {
    EXPECT_THAT(Run(floats_, "ops { reverse {} } ops { " + op + " }"),
                Fails(kInvalidArgument, "op 1: " + message));
  }
}

TEST_F(OpsTest, RefusesDtypesThatAnOpDoesNotTake) {
  const auto integers = Tensor(DT_INT64, {2}, "int64_val: 1");
  EXPECT_THAT(Run(integers, "ops { add { values: 1 } }"), Fails(kInvalidArgument, "cast it first"));
  EXPECT_THAT(Run(integers, "ops { cast { dtype: DT_STRING } }"), Fails(kUnimplemented, "strings"));
  EXPECT_THAT(Run(integers, "ops { clip { minimum { values: 0.5 } } }"),
              Fails(kInvalidArgument, "int64 cannot hold 0.5"));
  EXPECT_THAT(Run(integers, "ops { clip { maximum { values: 1e17 } } }"),
              Fails(kInvalidArgument, "clip to a spec"));
  EXPECT_THAT(Run(integers, "ops { clip { maximum { values: inf } } }"), Succeeds());
  EXPECT_THAT(Run(Tensor(DT_COMPLEX64, {}, "scomplex_val: [1, 2]"),
                  "ops { clip { minimum { values: 0 } } }"),
              Fails(kInvalidArgument, "expected a real dtype"));
}

TEST_F(OpsTest, ComputesAnImagePipeline) {
  const Outcome outcome =
      Run(Tensor(DT_UINT8, {1, 2, 3}, "int_val: [0, 51, 102, 153, 204, 255]"),
          "ops { reverse { axes: -1 } } ops { cast { dtype: DT_FLOAT } } "
          "ops { divide { values: 255 } } ops { subtract { values: [1, 0.5, 0] } } "
          "ops { transpose { perm: [2, 0, 1] } }");
  EXPECT_EQ(outcome.shape, (Shape{3, 1, 2}));
  EXPECT_THAT(GetValues<float>(outcome),
              ElementsAre(0.4F - 1, 0, 0.2F - 0.5F, 0.8F - 0.5F, 0, 0.6F));
}

TEST_F(OpsTest, ReportsAnOverflowAtItsIndexInTheInput) {
  const Outcome outcome = Run(Tensor(DT_FLOAT, {2, 2}, "float_val: [1, 3e38, inf, nan]"),
                              "ops { transpose { perm: [1, 0] } } ops { multiply { values: 2 } }");
  EXPECT_THAT(outcome,
              Fails(kOutOfRange, "op 1: multiply: element [0, 1] is 3e+38 * 2, outside the range"));
  const v1::Report report = GetReport(outcome.status).value();
  EXPECT_EQ(report.stage(), v1::STAGE_OP);
  EXPECT_EQ(report.op_index(), 1);
  EXPECT_EQ(report.count(), 1);
}

TEST_F(OpsTest, AnElementThatASliceRemovesFailsOnlyEarlierOps) {
  const auto tensor = Tensor(DT_INT32, {3}, "int_val: [1, 2, 300]");
  const std::string slice = "ops { slice { begin: 0 size: 2 } }";
  const std::string cast = "ops { cast { dtype: DT_INT8 } }";
  EXPECT_THAT(GetValues<int8_t>(Run(tensor, slice + cast)), ElementsAre(1, 2));
  EXPECT_THAT(Run(tensor, cast + slice), Fails(kOutOfRange, "element [2] is 300"));
}

TEST_F(OpsTest, ClipsToASpec) {
  AddSpec(
      "name: 'id' dtype: DT_INT64 shape { dim { size: 2 } } maximum { dtype: DT_INT64 int64_val: "
      "9007199254740993 }");
  AddSpec(
      "name: 'unit' dtype: DT_FLOAT shape { unknown_rank: true } maximum { dtype: DT_FLOAT "
      "float_val: 1 }");
  EXPECT_THAT(GetValues<int64_t>(Run(Tensor(DT_INT64, {2}, "int64_val: [-5, 9007199254740999]"),
                                     "ops { clip { spec { name: 'id' } } }")),
              ElementsAre(-5, 9007199254740993));
  EXPECT_THAT(Run(floats_, "ops { clip { spec { name: 'id' } } }"),
              Fails(kInvalidArgument, R"(op 0: clip to spec "id" v1: the dtype is float32)"));
  EXPECT_THAT(Run(floats_, "ops { clip { spec { name: 'other' } } }"), Fails(kNotFound, "other"));
  EXPECT_THAT(
      Run(Tensor(DT_FLOAT, {2}, "float_val: [5, nan]"), "ops { clip { spec { name: 'unit' } } }"),
      Fails(kOutOfRange, R"(op 0: clip to spec "unit" v1: element [1] is nan)"));
}

TEST_F(OpsTest, ComposesLayoutOpsIntoOneCopyAndFusesTheSteps) {
  const Plan plan = PlanTensor(Tensor(DT_UINT8, {8, 256, 256, 3}),
                               "ops { reverse { axes: -1 } } ops { cast { dtype: DT_FLOAT } } ops "
                               "{ divide { values: 255 } } "
                               "ops { subtract { values: [1, 2, 3] } } ops { slice { begin: [0, "
                               "16, 16, 0] size: [-1, 224, 224, 3] } } "
                               "ops { transpose { perm: [0, 3, 1, 2] } } ops { reshape { shape: "
                               "[24, -1] } } ops { cast { dtype: DT_HALF } }");
  ASSERT_EQ(plan.stages.size(), 2);
  EXPECT_TRUE(plan.stages[0].steps.empty());
  EXPECT_EQ(plan.stages[1].input_size, 1) << "the copy moves bytes, not floats";
  EXPECT_EQ(plan.stages[1].steps.size(), 4);
}

TEST_F(OpsTest, SlicesFirstOnlyIfNoRemovedElementCanOverflow) {
  const auto count_steps_before_slice = [&](const std::string& factor) {
    return PlanTensor(Tensor(DT_UINT8, {100}),
                      "ops { cast { dtype: DT_HALF } } ops { multiply { values: " + factor +
                          " } } ops { slice { begin: 0 size: 1 } }")
        .stages[0]
        .steps.size();
  };
  EXPECT_EQ(count_steps_before_slice("10"), 0);
  EXPECT_EQ(count_steps_before_slice("257"), 2);
}

TEST_F(OpsTest, CastsOnceForAllCopiesOfATile) {
  const Plan plan =
      PlanTensor(floats_,
                 "ops { tile { multiples: [9, 1] } } ops { cast { dtype: DT_DOUBLE } } "
                 "ops { tile { multiples: [1, 9] } }");
  ASSERT_EQ(plan.stages.size(), 2);
  EXPECT_EQ(plan.stages[0].steps.size(), 1);
  EXPECT_TRUE(plan.stages[1].steps.empty());
}

TEST_F(OpsTest, SlicesAHugeTileWithoutComputingIt) {
  const Outcome outcome = Run(floats_,
                              "ops { tile { multiples: [40000000000, 1] } } "
                              "ops { slice { begin: [79999999997, 2] size: [3, 1] } }");
  EXPECT_THAT(GetValues<float>(outcome), ElementsAre(6, 3, 6));
}

}  // namespace
}  // namespace tilecast::test
