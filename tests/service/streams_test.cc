// Uploads, batches, and the equivalence of all methods.

#include <thread>

#include "core/transport/grpc_status.h"
#include "tests/service/service_test.h"
#include "tests/support/random_case.h"

namespace tilecast::test {
namespace {

class StreamsTest : public ServiceTest {
 protected:
  void SetUp() override { StartServer(); }

  Outcome Upload(const std::vector<v1::UploadRequest>& messages) const {
    return stubs_->TransformUpload(messages);
  }

  static void ExpectEqualOutcomes(const RandomCase& c, const Outcome& a, const Outcome& b) {
    ASSERT_EQ(a.status.code(), b.status.code()) << a.status << " and " << b.status;
    if (c.request().validate_only()) EXPECT_EQ(a.status, b.status);  // Message and report too.
    if (a.status.ok()) EXPECT_TRUE(a.bytes == b.bytes && a.strings == b.strings);
  }

  void CheckAllMethods(int first_seed, int count, int64_t max_elements) const {
    std::vector<RandomCase> cases;
    std::vector<v1::BatchRequest> batch(1);
    Random random(first_seed);
    for (int seed = first_seed; seed < first_seed + count; ++seed) {
      const RandomCase& c = cases.emplace_back(seed, max_elements);
      for (const auto& spec : c.specs()) ASSERT_THAT(stubs_->RegisterSpec(spec), Succeeds());
      while (random.OneIn(8)) batch.emplace_back();
      *batch.back().add_items() = c.request();
    }
    const std::vector<Outcome> batched = stubs_->TransformBatch(batch);
    for (int i = 0; i < count; ++i) {
      SCOPED_TRACE(first_seed + i);
      const Outcome whole = stubs_->Transform(cases[i].request());
      EXPECT_EQ(cases[i].CompareWithExpected(whole), "");
      ExpectEqualOutcomes(cases[i], whole, batched[i]);
      for (int chunking = 0; chunking < 2; ++chunking)
        ExpectEqualOutcomes(cases[i], whole, Upload(cases[i].AsUpload(random)));
    }
  }
};

TEST_F(StreamsTest, AllMethodsAgreeOnSmallTensorsFromManyThreads) {
  std::vector<std::jthread> clients(8);
  for (int i = 0; i < 8; ++i)
    clients[i] = std::jthread([=, this] { CheckAllMethods(10'000 + 100 * i, 100, 300); });
}

TEST_F(StreamsTest, AllMethodsAgreeOnLargeTensors) { CheckAllMethods(20'000, 40, 700'000); }

TEST_F(StreamsTest, RejectsAnUploadThatContradictsItsHeader) {
  const v1::UploadRequest header = MakeUploadHeader(Tensor(DT_UINT8, {2, 2}));
  for (const auto& [messages, cause] :
       std::vector<std::pair<std::vector<v1::UploadRequest>, std::string>>{
           {{}, "before its header"},
           {{MakeUploadChunk(MakeZeroTensor(4))}, "must begin with its header"},
           {{MakeUploadHeader(MakeZeroTensor(4))}, "has values"},
           {{header}, "after 0 of the 4"},
           {{header, MakeUploadChunk(MakeZeroTensor(3))}, "after 3 of the 4"},
           {{header, MakeUploadChunk(MakeZeroTensor(5))}, "exceeds"},
           {{header, MakeUploadChunk(MakeZeroTensor(4)), MakeUploadChunk(MakeZeroTensor(1))},
            "exceeds"},
           {{header, header}, "only chunks"},
           {{header, v1::UploadRequest()}, "only chunks"},
           {{header, MakeUploadChunk(Tensor(DT_INT8, {1}, "int_val: 1"))}, "the header's is uint8"},
           {{header, MakeUploadChunk(Tensor(DT_UINT8, {2, 2}, "int_val: 1"))}, "not 1-D"},
           {{header, MakeUploadChunk(Tensor(DT_UINT8, {4}, "int_val: 1"))},
            "1 value, but its shape has 4"},
       }) {
    EXPECT_THAT(Upload(messages), Fails(kInvalidArgument, cause));
  }
}

TEST_F(StreamsTest, UploadFailsAtTheFirstInvalidChunk) {
  grpc::ClientContext context;
  const auto stream = stubs_->tensors->TransformUpload(&context);
  stream->Write(MakeUploadHeader(Tensor(DT_INT32, {1000}), "ops { cast { dtype: DT_INT8 } }"));
  stream->Write(MakeUploadChunk(Tensor(DT_INT32, {2}, "int_val: [1, 300]")));
  EXPECT_THAT(FromGrpcStatus(stream->Finish()), Fails(kOutOfRange, "[1] is 300"));
}

TEST_F(StreamsTest, RejectsMalformedMessages) {
  const std::string malformed = "\x0a\xff\xff";
  const std::string truncated =
      MakeRequest(MakeZeroTensor(100'000)).SerializeAsString().substr(0, 50'000);
  for (const char* method :
       {"TensorService/Transform", "TensorService/TransformUpload", "TensorService/TransformBatch",
        "TensorService/Validate", "SpecService/RegisterSpec", "SpecService/GetSpec",
        "SpecService/ListSpecs", "SpecService/DeleteSpec"}) {
    for (const std::string& bytes : {malformed, truncated}) {
      EXPECT_THAT(stubs_->SendBytes(method, {bytes}), Fails(kInvalidArgument, "is not a valid"))
          << method;
    }
  }
  EXPECT_THAT(
      stubs_->SendBytes("TensorService/TransformUpload",
                        {MakeUploadHeader(Tensor(DT_UINT8, {1})).SerializeAsString(),
                         MakeUploadChunk(MakeZeroTensor(1)).SerializeAsString(), malformed}),
      Fails(kInvalidArgument, "is not a valid"));
  EXPECT_THAT(stubs_->SendBytes("TensorService/Transform", {""}),
              Fails(kInvalidArgument, "no tensor"));
  EXPECT_THAT(stubs_->SendBytes("TensorService/Transform", {}), testing::Not(Succeeds()));
}

TEST_F(StreamsTest, RejectsASecondRequestOnEverySingleRequestMethod) {
  ASSERT_THAT(RegisterSpec("name: 'kept' dtype: DT_BOOL"), Succeeds());
  for (const auto& [method, request] : std::vector<std::pair<std::string, std::string>>{
           {"TensorService/Transform", MakeRequest(MakeZeroTensor(1)).SerializeAsString()},
           {"TensorService/Validate", ""},
           {"SpecService/RegisterSpec",
            Parse<v1::RegisterSpecRequest>("spec { name: 'new' dtype: DT_BOOL }")
                .SerializeAsString()},
           {"SpecService/DeleteSpec",
            Parse<v1::DeleteSpecRequest>("name: 'kept'").SerializeAsString()},
           {"SpecService/GetSpec", ""},
           {"SpecService/ListSpecs", ""},
           {"/grpc.health.v1.Health/Check", ""},
           {"/grpc.health.v1.Health/List", ""},
           {"/grpc.health.v1.Health/Watch", ""},
       }) {
    EXPECT_THAT(stubs_->SendBytes(method, {request, request}),
                Fails(kInvalidArgument, "takes exactly one request"))
        << method;
  }
  grpc::ClientContext context;
  v1::ListSpecsResponse list;
  ASSERT_TRUE(stubs_->specs->ListSpecs(&context, {}, &list).ok());
  EXPECT_THAT(list.specs(),
              testing::ElementsAre(testing::Property(&v1::SpecSummary::name, "kept")));
}

TEST_F(StreamsTest, BatchPacksResultsAndContinuesAfterAnInvalidItem) {
  v1::BatchRequest request;
  for (int i = 0; i < 100; ++i) {
    *request.add_items() =
        MakeRequest(Tensor(DT_INT32, {}, "int_val: " + std::to_string(i == 50 ? 300 : i)),
                    "ops { cast { dtype: DT_INT8 } }");
  }
  grpc::ClientContext context;
  const auto stream = stubs_->tensors->TransformBatch(&context);
  for (const int64_t first : {0, 100}) {  // In lock step, as a control loop would.
    v1::BatchResponse reply;
    ASSERT_TRUE(stream->Write(request) && stream->Read(&reply));
    ASSERT_EQ(reply.results_size(), 100);
    EXPECT_EQ(reply.results(50).error().code(), grpc::OUT_OF_RANGE);
    EXPECT_EQ(reply.results(50).error().report().stage(), v1::STAGE_CAST);
    EXPECT_EQ(reply.results(97).index(), first + 97);
    EXPECT_EQ(reply.results(97).response().tensor().tensor_content(), "a");
  }
  stream->WritesDone();
  EXPECT_TRUE(stream->Finish().ok());
}

}  // namespace
}  // namespace tilecast::test
