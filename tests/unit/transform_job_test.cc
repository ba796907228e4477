#include "server/grpc/transform_job.h"

#include <span>
#include <string>
#include <vector>

#include "core/tensor/buffer.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tests/support/random_case.h"
#include "tests/unit/job_fixture.h"

namespace tilecast::test {
namespace {

class JobTest : public JobFixture {
 protected:
  int64_t EstimateUploadMemory(const tensorflow::TensorProto& tensor, std::string_view rest) const {
    TransformJob job;
    EXPECT_THAT(job.StartUpload(MakeRequest(tensor, rest), policy_), Succeeds());
    return job.EstimateMemory();
  }
};

// The parameter is a Highway target. Casters keep the loops of the target on which they were first
// used, so they follow it only when each test runs in its own process, as under CTest.
class RandomJobTest : public JobFixture, public testing::WithParamInterface<int64_t> {
 protected:
  RandomJobTest() { hwy::SetSupportedTargetsForTest(GetParam()); }
  ~RandomJobTest() override { hwy::SetSupportedTargetsForTest(0); }

  void CheckRandomCases(int case_count, int64_t max_count) {
    int success_count = 0;
    for (int seed = 0; seed < case_count && !HasFailure(); ++seed) {
      SCOPED_TRACE(seed);
      const RandomCase c(seed, max_count);
      for (const auto& spec : c.specs()) AddToCatalog(spec, policy_.catalog);
      const Outcome whole = RunTransform(c.request(), policy_);
      EXPECT_EQ(c.CompareWithExpected(whole), "");
      if (c.is_expected_to_fail() && max_count <= kMaxCountWithExactReport) {
        EXPECT_EQ(c.CompareReport(whole, /*is_exact=*/true), "");
      }
      Random random(seed);
      EXPECT_EQ(c.CompareWithExpected(RunUpload(c.AsUpload(random), policy_)), "");
      success_count += whole.status.ok() ? 1 : 0;
    }
    EXPECT_GT(success_count, case_count / 3) << "too few cases produce a result";
    EXPECT_LT(success_count, case_count) << "no case fails a check";
  }

  // A tensor this small is checked in one slice, so no call stops early.
  static constexpr int64_t kMaxCountWithExactReport = 10'000;
};

TEST_P(RandomJobTest, SmallRequestsMatchTheModel) { CheckRandomCases(6000, 200); }

TEST_P(RandomJobTest, MediumRequestsMatchTheModel) { CheckRandomCases(600, 10'000); }

TEST_P(RandomJobTest, RequestsOfManyChunksMatchTheModel) { CheckRandomCases(150, 700'000); }

INSTANTIATE_TEST_SUITE_P(Targets, RandomJobTest,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& info) { return std::string(hwy::TargetName(info.param)); });

TEST_F(JobTest, RefusesAMalformedRequest) {
  EXPECT_THAT(Run(Tensor(DT_INT32, {4}, "int_val: 1"), "encoding: 5"),
              Fails(kInvalidArgument, "encoding"));
  EXPECT_THAT(RunTransform({}, policy_), Fails(kInvalidArgument, "no tensor"));
}

TEST_F(JobTest, RefusesAnInvalidValueThatASliceRemoves) {
  EXPECT_THAT(
      Run(Tensor(DT_INT8, {3}, "int_val: [1, 2, 300]"), "ops { slice { begin: 0 size: 1 } }"),
      Fails(kInvalidArgument, "int_val[2] is 300"));
}

TEST_F(JobTest, RefusesBadSpecRefs) {
  AddSpec("name: 's' dtype: DT_INT32");
  const auto tensor = Tensor(DT_INT32, {}, "int_val: 1");
  EXPECT_THAT(Run(tensor, "input_spec {}"), Fails(kInvalidArgument, "name is empty"));
  EXPECT_THAT(Run(tensor, "input_spec { name: 's' version: -1 }"),
              Fails(kInvalidArgument, "negative"));
  EXPECT_THAT(Run(tensor, "output_spec { name: 's' batch_dims: -1 }"),
              Fails(kInvalidArgument, "negative"));
  EXPECT_THAT(Run(tensor, "input_spec { name: 't' }"), Fails(kNotFound, R"("t")"));
  EXPECT_THAT(Run(tensor, "input_spec { name: 's' version: 2 }"), Fails(kNotFound, "latest is 1"));
  EXPECT_THAT(Run(tensor, "input_spec { name: 's' batch_dims: 1 }"),
              Fails(kInvalidArgument, "must be [] after 1 batch dimension"));
}

TEST_F(JobTest, ChecksDtypeAndShape) {
  AddSpec("name: 's' dtype: DT_INT8 shape { dim { size: -1 } dim { size: 2 } }");
  AddSpec(
      "name: 'open' dtype: DT_INT8 shape { unknown_rank: true } "
      "minimum { dtype: DT_INT8 tensor_shape { dim { size: 2 } } int_val: 0 }");
  EXPECT_THAT(Run(Tensor(DT_INT8, {0, 2}), "input_spec { name: 's' }"), Succeeds());
  EXPECT_THAT(Run(Tensor(DT_QINT8, {3}, "int_val: 1"), "input_spec { name: 's' }"),
              Fails(kInvalidArgument, R"(spec "s" v1: the dtype is qint8, but must be int8; )"
                                      "the shape is [3], but must be [-1, 2]"));
  EXPECT_THAT(Run(Tensor(DT_INT8, {5, 4, 2}, "int_val: 1"), "input_spec { name: 'open' }"),
              Succeeds());
  EXPECT_THAT(Run(Tensor(DT_INT8, {4}, "int_val: 1"), "input_spec { name: 'open' }"),
              Fails(kInvalidArgument, "must be [..., 2]"));
}

TEST_F(JobTest, ValidateOnlyReportsAnEarlierStageBeforeTheOutputsShape) {
  AddSpec("name: 's' dtype: DT_BOOL");
  constexpr std::string_view kRest =
      "ops { cast { dtype: DT_INT8 } } output_spec { name: 's' } validate_only: true";
  EXPECT_THAT(Run(Tensor(DT_INT32, {2}, "int_val: 300"), kRest),
              Fails(kOutOfRange, "cast to int8"));
  EXPECT_THAT(Run(Tensor(DT_INT32, {2}, "int_val: 3"), kRest),
              Fails(kInvalidArgument, "output spec"));
}

TEST_F(JobTest, ATileWithAnEmptyResultSkipsOnlyTheCastsAfterIt) {
  const auto tensor = Tensor(DT_INT32, {2, 2}, "int_val: 300");
  const Outcome after =
      Run(tensor, "ops { tile { multiples: [0, 3] } } ops { cast { dtype: DT_INT8 } }");
  EXPECT_THAT(after, Succeeds());
  EXPECT_EQ(after.shape, (Shape{0, 6}));
  EXPECT_THAT(
      Run(tensor, "ops { cast { dtype: DT_INT8 } } ops { tile { multiples: [0, 3] } }"),
      Fails(kOutOfRange, "element [0, 0] is 300, outside the range [-128, 127] (4 elements"));
}

TEST_F(JobTest, SendsNothingBeforeAWholeTensorHasMetItsInputSpec) {
  AddSpec(
      "name: 's' dtype: DT_UINT8 shape { unknown_rank: true } maximum { dtype: DT_UINT8 int_val: 1 "
      "}");
  auto tensor = Tensor(DT_UINT8, {5 * kChunkBytes});
  tensor.set_tensor_content(std::string(5 * kChunkBytes - 1, '\1') + '\2');
  const Outcome outcome = Run(tensor, "input_spec { name: 's' }");
  EXPECT_THAT(outcome, Fails(kOutOfRange, "element [5242879] is 2"));
  EXPECT_EQ(outcome.replies, 0);
}

TEST_F(JobTest, NeedsLittleMemoryForAHugeFilledTensor) {
  for (const char* ops :
       {"ops { tile { multiples: [3, 5] } }", "ops { reverse { axes: [0, 1] } }"}) {
    const auto request =
        MakeRequest(Tensor(DT_FLOAT, {1 << 16, 1 << 16}, "float_val: [1, 2]"), ops);
    TransformJob job;
    ASSERT_THAT(job.Start(request, policy_), Succeeds());
    EXPECT_LE(job.EstimateMemory(), 4 * kChunkBytes);
  }
}

TEST_F(JobTest, AnUploadHoldsOnlyTheInputThatItsOpsReturnTo) {
  const auto rows = Tensor(DT_FLOAT, {1 << 24, 4});
  for (const char* op :
       {"tile { multiples: [1, 9] }", "reverse { axes: 1 }", "reshape { shape: [4, -1] }",
        "slice { begin: [5, 1] size: [-1, 2] }", "add { values: [1, 2, 3, 4] }"}) {
    EXPECT_LE(EstimateUploadMemory(rows, std::string("ops {") + op + "}"), 4 * kChunkBytes) << op;
  }
  for (const char* op :
       {"tile { multiples: [2, 1] }", "reverse { axes: 0 }", "transpose { perm: [1, 0] }"}) {
    EXPECT_GE(EstimateUploadMemory(rows, std::string("ops {") + op + "}"), 256 * kMiB) << op;
  }
}

TEST_F(JobTest, AnUploadHoldsOnlyWhatASliceKeeps) {
  for (const char* op :
       {"transpose { perm: [1, 0] }", "reverse { axes: 0 }", "tile { multiples: [2, 1] }"}) {
    EXPECT_LE(EstimateUploadMemory(
                  Tensor(DT_FLOAT, {20'000, 1000}),
                  std::string("ops { slice { begin: [0, 5] size: [-1, 2] } } ops {") + op + "}"),
              4 * kChunkBytes)
        << op;
  }
}

// Computing all 900 billion elements of the intermediate tensor would exceed the test's timeout.
TEST_F(JobTest, SkipsTheGapsThatASliceLeavesInAnEarlierStage) {
  const Outcome outcome = Run(
      Tensor(DT_UINT8, {3}, "int_val: [0, 1, 2]"),
      "ops { tile { multiples: 300000000000 } } ops { slice { begin: 1 size: 899999100000 } } "
      "ops { reshape { shape: [900000, 999999] } } ops { slice { begin: [0, 0] size: [-1, 1] } }");
  EXPECT_EQ(outcome.bytes, std::string(900'000, 1));
}

TEST_F(JobTest, LimitsTheBytesOfAnIntermediateTensor) {
  limits_.result_size.value = kMiB;
  EXPECT_THAT(Run(Tensor(DT_DOUBLE, {1, 2}, "double_val: 1"),
                  "ops { tile { multiples: [524288, 1] } } ops { multiply { values: [2, 3] } } "
                  "ops { slice { begin: [0, 0] size: [1, 2] } }"),
              Fails(kResourceExhausted, "is 8 MiB"));
}

TEST_F(JobTest, LimitsOnlyTheStringsThatASliceKeeps) {
  limits_.result_size.value = kMiB;
  auto tensor = Tensor(DT_STRING, {2}, "string_val: 'a'");
  tensor.add_string_val(std::string(10'000, 'b'));
  for (const std::string mode : {"", "validate_only: true"}) {
    const std::string tile = "ops { tile { multiples: 1000 } } " + mode;
    EXPECT_THAT(Run(tensor, "ops { slice { begin: 0 size: 1 } } " + tile), Succeeds());
    EXPECT_THAT(Run(tensor, "ops { slice { begin: 1 size: 1 } } " + tile),
                Fails(kResourceExhausted, "--max-result-size"));
  }
}

TEST_F(JobTest, AnUploadOfImagesHoldsOneImage) {
  constexpr int64_t kImageBytes = int64_t{2000} * 2000 * 3;
  EXPECT_LE(
      EstimateUploadMemory(Tensor(DT_UINT8, {1000, 2000, 2000, 3}),
                           "ops { cast { dtype: DT_FLOAT } } ops { divide { values: [1, 2, 3] } } "
                           "ops { transpose { perm: [0, 3, 1, 2] } }"),
      kImageBytes + 4 * kChunkBytes);
}

TEST_F(JobTest, AnUploadOfLongStringsIsNotKeptWhole) {
  constexpr int64_t kStringCount = 60;
  TransformJob job;
  ASSERT_THAT(job.StartUpload(MakeRequest(Tensor(DT_STRING, {kStringCount, 1}),
                                          "ops { tile { multiples: [1, 2] } }"),
                              policy_),
              Succeeds());
  auto chunk = Tensor(DT_STRING, {1});
  chunk.add_string_val(std::string(700'000, 's'));
  Outcome outcome;
  for (int64_t sent_count = 0; !outcome.last;) {
    v1::TransformResponse response;
    const Executor::Progress progress = job.RunSlice(response).value();
    ASSERT_LE(job.EstimateMemory(), 14 * kChunkBytes);
    if (response.has_shape()) outcome.Add(Reparse(response));
    if (progress == Executor::Progress::kNeedsInput) {
      ASSERT_THAT(sent_count++ < kStringCount ? job.AddChunk(chunk) : job.CloseInput(), Succeeds());
    }
  }
  EXPECT_EQ(outcome.strings, std::vector(2 * kStringCount, chunk.string_val(0)));
}

TEST_F(JobTest, CountsTheBytesOfStringsAgainstTheResultLimit) {
  auto tensor = Tensor(DT_STRING, {1 << 20});
  tensor.add_string_val(std::string(size_t{1} << 20, 's'));
  EXPECT_THAT(Run(tensor, "ops { tile { multiples: 2 } }"),
              Fails(kResourceExhausted, "--max-result-size"));
}

}  // namespace
}  // namespace tilecast::test
