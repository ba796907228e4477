// Transform and Validate, on edge cases.

#include <algorithm>

#include "core/transport/grpc_status.h"
#include "tests/service/service_test.h"

namespace tilecast::test {
namespace {

using testing::ElementsAre;

class TransformTest : public ServiceTest {
 protected:
  void SetUp() override { StartServer({"--log-level", "debug"}); }

  v1::ValidateResponse Validate(const tensorflow::TensorProto& tensor,
                                const std::string& spec) const {
    v1::ValidateRequest request;
    *request.mutable_tensor() = tensor;
    request.mutable_spec()->set_name(spec);
    return stubs_->Validate(request).value();
  }
};

TEST_F(TransformTest, TilesAsNumPyDoes) {
  const auto matrix = Tensor(DT_INT32, {2, 3}, "int_val: [1, 2, 3, 4, 5, 6]");
  const std::string wide = PackValues<int32_t>({1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6});
  const std::string same = PackValues<int32_t>({1, 2, 3, 4, 5, 6});
  for (const auto& [multiples, shape, bytes] :
       std::vector<std::tuple<std::string, Shape, std::string>>{{"[1, 2]", {2, 6}, wide},
                                                                {"[2, 1]", {4, 3}, same + same},
                                                                {"[2, 2]", {4, 6}, wide + wide}}) {
    const Outcome outcome =
        TransformTensor(matrix, "ops { tile { multiples: " + multiples + " } }");
    EXPECT_EQ(outcome.shape, shape);
    EXPECT_EQ(outcome.bytes, bytes);
    EXPECT_EQ(outcome.replies, 1);
  }
}

TEST_F(TransformTest, AScalarTakesNoMultiples) {
  const auto scalar = Tensor(DT_UINT8, {}, "int_val: 97");
  EXPECT_THAT(TransformTensor(scalar, "ops { tile { multiples: 0 } }"),
              Fails(kInvalidArgument, "multiples has 1 value; expected 0"));
  EXPECT_EQ(TransformTensor(scalar, "ops { tile {} }").bytes, "a");
}

TEST_F(TransformTest, ChangesAValueThatDoesNotFitOnlyIfAsked) {
  const auto big = Tensor(DT_FLOAT, {}, "float_val: 100000");
  const Outcome refused = TransformTensor(big, "ops { cast { dtype: DT_INT16 } }");
  EXPECT_THAT(refused,
              Fails(kOutOfRange, "element [] is 100000, outside the range [-32768, 32767]"));
  EXPECT_THAT(refused.status.message(), testing::ContainsRegex("SATURATE.*WRAP"));
  EXPECT_EQ(
      TransformTensor(big, "ops { cast { dtype: DT_INT16 overflow: OVERFLOW_SATURATE } }").bytes,
      PackValues<int16_t>({32767}));

  const auto id = Tensor(DT_INT64, {}, "int64_val: 8589934597");
  EXPECT_THAT(TransformTensor(id, "ops { cast { dtype: DT_INT32 } }"),
              Fails(kOutOfRange, "8589934597"));
  EXPECT_EQ(TransformTensor(id, "ops { cast { dtype: DT_INT32 overflow: OVERFLOW_WRAP } }").bytes,
            PackValues<int32_t>({5}));

  EXPECT_EQ(TransformTensor(Tensor(DT_FLOAT, {}, "float_val: 4294967296"),
                            "ops { cast { dtype: DT_UINT32 overflow: OVERFLOW_SATURATE } }")
                .bytes,
            PackValues<uint32_t>({4294967295}));
}

TEST_F(TransformTest, OneValueFillsATensor) {
  EXPECT_EQ(TransformTensor(Tensor(DT_FLOAT, {100, 28}, "float_val: 1.2")).bytes,
            PackValues(std::vector(2800, 1.2F)));
}

TEST_F(TransformTest, HalfValHoldsBitPatterns) {
  EXPECT_EQ(TransformTensor(Tensor(DT_HALF, {2}, "half_val: [18688, 19712]"),
                            "ops { cast { dtype: DT_FLOAT } }")
                .bytes,
            PackValues<float>({10, 20}));
}

TEST_F(TransformTest, TilesStringsByteForByte) {
  const std::string with_nul("a\0b", 3);
  EXPECT_THAT(TransformTensor(Tensor(DT_STRING, {2}, R"(string_val: ["a\0b", ""])"),
                              "ops { tile { multiples: 2 } }")
                  .strings,
              ElementsAre(with_nul, "", with_nul, ""));
}

TEST_F(TransformTest, TypedEncodingUsesTheTypedField) {
  grpc::ClientContext context;
  const auto stream = stubs_->tensors->Transform(
      &context, MakeRequest(Tensor(DT_INT8, {2}, R"(tensor_content: '\xff\x02')"),
                            "encoding: ENCODING_TYPED"));
  v1::TransformResponse reply;
  ASSERT_TRUE(stream->Read(&reply));
  EXPECT_THAT(reply.tensor().int_val(), ElementsAre(-1, 2));
  EXPECT_TRUE(reply.tensor().tensor_content().empty());
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(TransformTest, ADefaultClientReceives34Megabytes) {
  std::vector<float> image(size_t{256} * 256);
  std::ranges::generate(image, [next = 0.0F]() mutable { return next++; });
  auto tensor = Tensor(DT_FLOAT, {1, 1, 256, 256});
  tensor.set_tensor_content(PackValues(image));
  const Outcome outcome = TransformTensor(tensor, "ops { tile { multiples: [43, 3, 1, 1] } }");
  std::string expected;
  for (int copy = 0; copy < 43 * 3; ++copy) expected += PackValues(image);
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_EQ(outcome.shape, (Shape{43, 3, 256, 256}));
  EXPECT_TRUE(outcome.bytes == expected);
}

TEST_F(TransformTest, ComparesInt64BoundsExactly) {
  ASSERT_THAT(
      RegisterSpec(
          "name: 'id' dtype: DT_INT64 maximum { dtype: DT_INT64 int64_val: 9007199254740992 }"),
      Succeeds());
  const v1::ValidateResponse at =
      Validate(Tensor(DT_INT64, {}, "int64_val: 9007199254740992"), "id");
  EXPECT_TRUE(at.valid());
  EXPECT_EQ(at.spec_version(), 1);
  const v1::ValidateResponse above =
      Validate(Tensor(DT_INT64, {}, "int64_val: 9007199254740993"), "id");
  EXPECT_FALSE(above.valid());
  EXPECT_EQ(above.spec_version(), 1);
  EXPECT_EQ(above.report().violations(0).actual(), "9007199254740993");
}

TEST_F(TransformTest, NamesTheElementThatBreaksItsOwnBound) {
  ASSERT_THAT(
      RegisterSpec(R"(name: 'action' dtype: DT_INT32 shape { dim { size: 1 } dim { size: 3 } }
      minimum { dtype: DT_INT32 tensor_shape { dim { size: 3 } } int_val: [1, 1, 0] }
      maximum { dtype: DT_INT32 tensor_shape { dim { size: 3 } } int_val: [5, 5, 1] })"),
      Succeeds());
  const auto tensor = Tensor(DT_INT32, {1, 3}, "int_val: [1, 1, 2]");
  const std::string report = Parse<v1::Report>(R"(
      count: 1 stage: STAGE_INPUT_SPEC spec { name: 'action' version: 1 }
      violations { kind: KIND_ABOVE_MAXIMUM index: [0, 2] actual: '2' expected: '1' })")
                                 .ShortDebugString();
  EXPECT_EQ(Validate(tensor, "action").report().ShortDebugString(), report);

  const absl::Status status = TransformTensor(tensor, "input_spec { name: 'action' }").status;
  EXPECT_THAT(
      status,
      Fails(
          kOutOfRange,
          R"(spec "action" v1: element [0, 2] is 2, above the maximum 1 (1 element out of bounds))"));
  EXPECT_EQ(GetReport(status).value_or(v1::Report()).ShortDebugString(), report);

  EXPECT_EQ(Validate(Tensor(DT_INT32, {3}, "int_val: 1"), "action").report().violations(0).kind(),
            v1::KIND_SHAPE);
}

TEST_F(TransformTest, NanBreaksBounds) {
  ASSERT_THAT(RegisterSpec("name: 'unit' dtype: DT_FLOAT minimum { dtype: DT_FLOAT float_val: -1 } "
                           "maximum { dtype: DT_FLOAT float_val: 1 }"),
              Succeeds());
  EXPECT_EQ(Validate(Tensor(DT_FLOAT, {}, "float_val: nan"), "unit").report().violations(0).kind(),
            v1::KIND_NAN);
}

TEST_F(TransformTest, TheLargestReportStillFitsAStatus) {
  std::string name;
  while (name.size() < 1020) name += "€";
  ASSERT_THAT(RegisterSpec("name: '" + name +
                           "' dtype: DT_INT8 shape { unknown_rank: true } "
                           "maximum { dtype: DT_INT8 int_val: 0 }"),
              Succeeds());
  Shape shape(kMaxRank, 1);
  shape.back() = 20;
  const absl::Status status =
      TransformTensor(Tensor(DT_INT8, shape, "int_val: 1"), "input_spec { name: '" + name + "' }")
          .status;
  EXPECT_THAT(status, Fails(kOutOfRange, "20 elements"));
  const grpc::Status sent = ToGrpcStatus(status);
  EXPECT_LT(sent.error_message().size() + sent.error_details().size(), 4096);
  EXPECT_EQ(GetReport(status).value_or(v1::Report()).count(), 20);
}

TEST_F(TransformTest, LogsHoldNoValuesAndNoForgedLines) {
  ASSERT_THAT(RegisterSpec(R"(name: 'a\nerror forged' dtype: DT_INT8)"), Succeeds());
  EXPECT_THAT(
      TransformTensor(Tensor(DT_INT32, {}, "int_val: 7654321"), "ops { cast { dtype: DT_INT8 } }"),
      Fails(kOutOfRange, "7654321"));
  ASSERT_TRUE(server_->WaitForLog("OUT_OF_RANGE"));
  EXPECT_THAT(server_->ReadStderr(),
              testing::Not(testing::ContainsRegex("7654321|\nerror forged")));
}

TEST_F(TransformTest, RequireSpecRefusesRequestsWithoutOne) {
  StartServer({"--require-spec"});
  ASSERT_THAT(RegisterSpec("name: 's' dtype: DT_BOOL"), Succeeds());
  const auto tensor = Tensor(DT_BOOL, {}, "bool_val: true");
  EXPECT_THAT(TransformTensor(tensor, "output_spec { name: 's' }"),
              Fails(kInvalidArgument, "--require-spec"));
  EXPECT_EQ(TransformTensor(tensor, "input_spec { name: 's' }").input_spec_version, 1);
}

}  // namespace
}  // namespace tilecast::test
