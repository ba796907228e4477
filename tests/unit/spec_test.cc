#include "core/spec/spec.h"

#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "server/limits.h"
#include "tests/support/matchers.h"
#include "tests/support/protos.h"

namespace tilecast::test {
namespace {

absl::StatusOr<Spec> CompileSpec(const std::string& fields) {
  return Spec::Compile(Parse<tensorflow::BoundedTensorSpecProto>("name: 's' " + fields),
                       Limits().spec_size);
}

std::string MakeDoubleTensorText(const std::string& values, const std::string& dims = "") {
  return "{ dtype: DT_DOUBLE tensor_shape { " + dims + " } double_val: [" + values + "] } ";
}

TEST(Spec, ConvertsBoundsToTheSpecDtype) {
  const Spec float_spec =
      CompileSpec("dtype: DT_FLOAT maximum " + MakeDoubleTensorText("0.1")).value();
  EXPECT_EQ(float_spec.proto.maximum().dtype(), tensorflow::DT_FLOAT);
  EXPECT_EQ(float_spec.proto.maximum().tensor_content(), PackValues<float>({0.1F}));
  EXPECT_FALSE(float_spec.proto.has_minimum());

  const Spec unbounded_spec =
      CompileSpec("dtype: DT_INT16 minimum " + MakeDoubleTensorText("-inf") + "maximum " +
                  MakeDoubleTensorText("inf"))
          .value();
  EXPECT_EQ(unbounded_spec.proto.minimum().tensor_content(), PackValues<int16_t>({-32768}));
  EXPECT_EQ(unbounded_spec.proto.maximum().tensor_content(), PackValues<int16_t>({32767}));
}

TEST(Spec, ReportsTheCauseOfAnInvalidSpec) {
  const std::string dim_2 = "dim { size: 2 }";
  const std::string dim_3 = "dim { size: 3 }";
  for (const auto& [fields, expected_error] : std::vector<std::pair<std::string, std::string>>{
           {"", "the dtype is not set"},
           {"dtype: DT_FLOAT shape { dim { size: -2 } }", "dimension below -1"},
           {"dtype: DT_FLOAT shape { unknown_rank: true dim {} }", "both unknown_rank and"},
           {"dtype: DT_FLOAT minimum " + MakeDoubleTensorText("nan"),
            "minimum: a bound cannot be NaN"},
           {"dtype: DT_DOUBLE maximum " + MakeDoubleTensorText("nan"),
            "maximum: a bound cannot be NaN"},
           {"dtype: DT_UINT8 minimum " + MakeDoubleTensorText("0.5"), "uint8 cannot hold 0.5"},
           {"dtype: DT_UINT8 maximum " + MakeDoubleTensorText("300"), "uint8 cannot hold 300"},
           {"dtype: DT_UINT8 minimum " + MakeDoubleTensorText("inf"), "uint8 cannot hold inf"},
           {"dtype: DT_HALF maximum " + MakeDoubleTensorText("80000"), "float16 cannot hold 80000"},
           {"dtype: DT_STRING minimum " + MakeDoubleTensorText("0"),
            "string spec cannot have bounds"},
           {"dtype: DT_COMPLEX64 minimum " + MakeDoubleTensorText("0"),
            "complex64 spec cannot have bounds"},
           {"dtype: DT_FLOAT minimum { dtype: DT_STRING string_val: '0' }", "cannot be string"},
           {"dtype: DT_FLOAT minimum { dtype: DT_FLOAT }", "no values"},
           {"dtype: DT_FLOAT minimum " + MakeDoubleTensorText("0", dim_2),
            "[2] cannot broadcast onto []"},
           {"dtype: DT_FLOAT shape { dim { size: 1 } } minimum " + MakeDoubleTensorText("0", dim_2),
            "broadcast"},
           {"dtype: DT_FLOAT shape { dim { size: -1 } } minimum " +
                MakeDoubleTensorText("0", dim_2) + "maximum " + MakeDoubleTensorText("1", dim_3),
            "maximum: its shape [3] cannot broadcast onto [2]"},
           {"dtype: DT_HALF shape { " + dim_2 + " } minimum " +
                MakeDoubleTensorText("0, 2", dim_2) + "maximum " + MakeDoubleTensorText("1"),
            "the minimum 2 is above the maximum 1 at [1]"},
       }) {
    EXPECT_THAT(CompileSpec(fields), Fails(kInvalidArgument, expected_error)) << fields;
  }
  EXPECT_THAT(Spec::Compile({}, Limits().spec_size), Fails(kInvalidArgument, "no name"));
}

TEST(Spec, AppliesTheSizeLimitToBroadcastBounds) {
  EXPECT_THAT(CompileSpec("dtype: DT_FLOAT shape { unknown_rank: true } minimum " +
                          MakeDoubleTensorText("0", "dim { size: 100000 } dim { size: 1 }") +
                          "maximum " + MakeDoubleTensorText("1", "dim { size: 100000 }")),
              Fails(kResourceExhausted, "--max-spec-size"));
}

TEST(Spec, EquivalenceIgnoresTheEncoding) {
  const std::string dim_2 = "dim { size: 2 }";
  const std::string common_fields = "dtype: DT_FLOAT shape { " + dim_2 + " } ";
  const Spec spec = CompileSpec(common_fields + "minimum " + MakeDoubleTensorText("0")).value();
  for (const std::string& equivalent : {
           common_fields + "minimum { dtype: DT_INT32 int_val: 0 }",
           common_fields + R"(minimum { dtype: DT_FLOAT tensor_content: '\0\0\0\0' })",
           common_fields + "minimum " + MakeDoubleTensorText("0, 0", dim_2),
           common_fields + "minimum " + MakeDoubleTensorText("-0.0") + "maximum " +
               MakeDoubleTensorText("inf"),
           "dtype: DT_FLOAT shape { dim { size: -1 name: 'n' } } minimum " +
               MakeDoubleTensorText("0", dim_2),
       }) {
    EXPECT_TRUE(spec.IsEquivalentTo(CompileSpec(equivalent).value())) << equivalent;
  }
  for (const std::string& different : {
           common_fields,
           common_fields + "maximum " + MakeDoubleTensorText("0"),
           common_fields + "minimum " + MakeDoubleTensorText("0, 1", dim_2),
           "dtype: DT_DOUBLE shape { " + dim_2 + " } minimum " + MakeDoubleTensorText("0"),
           "dtype: DT_FLOAT shape { unknown_rank: true } minimum " +
               MakeDoubleTensorText("0", dim_2),
       }) {
    EXPECT_FALSE(spec.IsEquivalentTo(CompileSpec(different).value())) << different;
  }
}

}  // namespace
}  // namespace tilecast::test
