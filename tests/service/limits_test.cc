// Limits, the memory budget, and stalled clients.

#include <chrono>
#include <thread>

#include "core/base/limit.h"
#include "core/tensor/buffer.h"
#include "core/transport/grpc_status.h"
#include "grpcpp/generic/generic_stub.h"
#include "tests/service/service_test.h"

namespace tilecast::test {
namespace {

using LimitsTest = ServiceTest;
using UploadStream = grpc::ClientReaderWriter<v1::UploadRequest, v1::TransformResponse>;

constexpr int64_t kHugeBytes = kSanitized ? 256 * kMiB : 8192 * kMiB;

// Reads a result without keeping it, and checks that each chunk contains only `byte`.
int64_t CountReplyBytes(grpc::internal::ReaderInterface<v1::TransformResponse>& stream, char byte) {
  const std::string expected(kChunkBytes, byte);
  int64_t bytes = 0;
  for (v1::TransformResponse reply; stream.Read(&reply);) {
    const absl::Cord& content = reply.tensor().tensor_content();
    EXPECT_TRUE(content == std::string_view(expected).substr(0, content.size()));
    bytes += static_cast<int64_t>(content.size());
  }
  return bytes;
}

// An upload that buffers a row of `mebibytes`. It has leased its memory and sent one of two rows.
struct PartialUpload {
  PartialUpload(const Stubs& stubs, int64_t mebibytes)
      : stream(stubs.tensors->TransformUpload(&context)) {
    stream->Write(MakeUploadHeader(Tensor(DT_UINT8, {2, mebibytes * kMiB}),
                                   "ops { tile { multiples: [1, 2] } }"));
    for (int64_t i = 0; i < mebibytes; ++i) stream->Write(MakeUploadChunk(MakeZeroTensor(kMiB)));
    v1::TransformResponse reply;
    for (int64_t i = 0; i < 2 * mebibytes; ++i) started = stream->Read(&reply);
  }

  grpc::ClientContext context;
  std::unique_ptr<UploadStream> stream;
  bool started = false;
};

TEST_F(LimitsTest, CastOf8GiBUsesAtMost64MiB) {
  StartServer();
  grpc::ClientContext context;
  const auto stream = stubs_->tensors->TransformUpload(&context);
  std::jthread writer([&] {
    auto chunk = Tensor(DT_FLOAT, {kChunkBytes / 4});
    chunk.set_tensor_content(PackValues(std::vector(kChunkBytes / 4, 97.0F)));
    stream->Write(
        MakeUploadHeader(Tensor(DT_FLOAT, {kHugeBytes / 4}), "ops { cast { dtype: DT_UINT8 } }"));
    for (int64_t sent = 0; sent < kHugeBytes; sent += kChunkBytes)
      stream->Write(MakeUploadChunk(chunk));
    stream->WritesDone();
  });
  EXPECT_EQ(CountReplyBytes(*stream, 'a'), kHugeBytes / 4);
  writer.join();
  EXPECT_TRUE(stream->Finish().ok());
  ExpectPeakMemoryAtMost(64);
}

TEST_F(LimitsTest, TileTo8GiBUsesAtMost64MiB) {
  StartServer();
  grpc::ClientContext context;
  const auto stream = stubs_->tensors->Transform(
      &context, MakeRequest(Tensor(DT_UINT8, {64, 64}, "int_val: 97"),
                            absl::StrCat("ops { tile { multiples: [", kHugeBytes / (4 * kMiB),
                                         ", 1024] } }")));
  EXPECT_EQ(CountReplyBytes(*stream, 'a'), kHugeBytes);
  EXPECT_TRUE(stream->Finish().ok());
  ExpectPeakMemoryAtMost(64);
}

TEST_F(LimitsTest, EachLimitErrorNamesItsFlag) {
  StartServer({"--max-message-size", "100KiB", "--max-result-size", "1MiB", "--max-ops", "1",
               "--max-batch-items", "2", "--max-spec-size", "100", "--max-name-length", "4"});
  const auto exceeds_limit = [](const char* flag) { return Fails(kResourceExhausted, flag); };
  EXPECT_THAT(TransformTensor(MakeZeroTensor(150'000)), exceeds_limit("--max-message-size"));
  EXPECT_THAT(TransformTensor(MakeZeroTensor(3'000'000)), exceeds_limit("larger than max"));
  EXPECT_THAT(stubs_->SendBytes("TensorService/TransformBatch", {std::string(3'000'000, 'x')}),
              exceeds_limit("larger than max"));
  EXPECT_THAT(TransformTensor(MakeZeroTensor(1024), "ops { tile { multiples: 1024 } }"),
              Succeeds());
  EXPECT_THAT(TransformTensor(MakeZeroTensor(1024), "ops { tile { multiples: 1025 } }"),
              exceeds_limit("--max-result-size"));
  EXPECT_THAT(TransformTensor(MakeZeroTensor(1),
                              "ops { tile { multiples: 1 } } ops { tile { multiples: 1 } }"),
              exceeds_limit("--max-ops"));
  EXPECT_THAT(
      stubs_->TransformBatch(std::vector{Parse<v1::BatchRequest>("items {} items {} items {}")})[0],
      exceeds_limit("--max-batch-items"));
  EXPECT_THAT(RegisterSpec("name: 'large' dtype: DT_BOOL"), exceeds_limit("--max-name-length"));
  EXPECT_THAT(
      RegisterSpec("name: 's' dtype: DT_BOOL shape { unknown_rank: true } "
                   "minimum { dtype: DT_BOOL tensor_shape { dim { size: 51 } } bool_val: false }"),
      exceeds_limit("--max-spec-size"));
}

TEST_F(LimitsTest, LimitsOpenCalls) {
  StartServer({"--max-streams", "1"});
  const PartialUpload upload(*stubs_, 1);
  EXPECT_THAT(TransformTensor(MakeZeroTensor(1)), Fails(kResourceExhausted, "--max-streams"));
}

TEST_F(LimitsTest, ImmediatelyRejectsRequestsThatExceedTheBudget) {
  StartServer({"--memory-budget", "64MiB"});
  const auto exceeds_budget = Fails(kResourceExhausted, "--memory-budget");
  grpc::ClientContext context;
  const auto stream = stubs_->tensors->TransformUpload(&context);
  stream->Write(MakeUploadHeader(Tensor(DT_UINT8, {100 * kMiB}), "ops { tile { multiples: 2 } }"));
  EXPECT_THAT(FromGrpcStatus(stream->Finish()), exceeds_budget);

  auto zeros = Tensor(DT_INT64, {7 * kMiB});  // A byte each on the wire, and eight once parsed.
  zeros.mutable_int64_val()->resize(7 * kMiB, 0);
  EXPECT_THAT(TransformTensor(zeros), exceeds_budget);
  std::string empty_items;
  for (int i = 0; i < 3'000'000; ++i) empty_items.append("\x0a\x00", 2);
  EXPECT_THAT(stubs_->SendBytes("TensorService/TransformBatch", {empty_items}), exceeds_budget);

  std::string truncated = "\x0a\xff\xff\xff\x07";  // The item's length exceeds the message.
  for (int i = 0; i < 3'000'000; ++i) truncated.append("\x12\x00", 2);
  EXPECT_THAT(stubs_->SendBytes("TensorService/TransformBatch", {truncated}),
              Fails(kInvalidArgument, "not a valid"));

  std::vector<v1::BatchRequest> batch(1);
  *batch[0].add_items() = MakeRequest(Tensor(DT_STRING, {1}));
  batch[0].mutable_items(0)->mutable_tensor()->add_string_val(std::string(7 * kMiB, 's'));
  *batch[0].add_items() = MakeRequest(MakeZeroTensor(1));
  EXPECT_THAT(stubs_->TransformBatch(batch), testing::ElementsAre(exceeds_budget, Succeeds()));
  ExpectPeakMemoryAtMost(64);
}

TEST_F(LimitsTest, CompressedMessagesRequireAFlag) {
  const auto send = [&] {
    grpc::ClientContext context;
    context.set_compression_algorithm(GRPC_COMPRESS_GZIP);
    return stubs_->Transform(MakeRequest(MakeZeroTensor(100 * kMiB), "validate_only: true"),
                             &context);
  };
  StartServer();
  EXPECT_THAT(send(), Fails(kUnimplemented, "gzip"));
  ExpectPeakMemoryAtMost(64);
  StartServer({"--allow-compression"});
  EXPECT_THAT(send(), Succeeds());
}

TEST_F(LimitsTest, ReturnsUnavailableUntilACancelReleasesMemory) {
  StartServer({"--memory-budget", "64MiB"});
  PartialUpload first(*stubs_, 18);
  ASSERT_TRUE(first.started);
  const PartialUpload second(*stubs_, 18);
  EXPECT_THAT(FromGrpcStatus(second.stream->Finish()), Fails(kUnavailable, "busy"));
  EXPECT_THAT(TransformTensor(MakeZeroTensor(1000)), Succeeds());

  first.context.TryCancel();
  EXPECT_TRUE(PartialUpload(*stubs_, 18).started);
}

TEST_F(LimitsTest, LongValidationEndsAtItsDeadlineAndDoesNotBlockOtherCalls) {
  StartServer({"--log-level", "debug"});
  ASSERT_THAT(RegisterSpec("name: 's' dtype: DT_HALF shape { unknown_rank: true } maximum { dtype: "
                           "DT_FLOAT float_val: 1 }"),
              Succeeds());
  const std::vector requests = {
      MakeRequest(Tensor(DT_HALF, {int64_t{1} << 38}, "half_val: 0"),
                  "validate_only: true input_spec { name: 's' }"),
      MakeRequest(Tensor(DT_HALF, {3}, "half_val: 0"),
                  "validate_only: true output_spec { name: 's' } ops { tile "
                  "{ multiples: 100000000000 } }")};
  std::vector<std::jthread> long_calls(16);
  for (size_t i = 0; i < long_calls.size(); ++i) {
    long_calls[i] = std::jthread([&, i] {
      grpc::ClientContext context;
      context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(1));
      EXPECT_THAT(stubs_->Transform(requests[i % 2], &context), Fails(kDeadlineExceeded, ""));
    });
  }
  for (int i = 0; i < 50; ++i) EXPECT_THAT(TransformTensor(MakeZeroTensor(10)), Succeeds());
  long_calls.clear();
  ExpectPeakMemoryAtMost(64);
  server_->Signal(SIGTERM);  // Any work still running would exceed the grace period.
  EXPECT_EQ(server_->Wait(), 0);
  EXPECT_THAT(server_->ReadStderr(), testing::Not(testing::HasSubstr("--grace-period")));
}

TEST_F(LimitsTest, HandlesADeadlineInAnyPhaseOfACall) {
  const TempDir temp_directory;
  StartServer({"--registry", temp_directory / "registry.db"});
  ASSERT_THAT(
      RegisterSpec("name: 's' dtype: DT_UINT8 shape { unknown_rank: true } maximum { dtype: "
                   "DT_UINT8 int_val: 1 }"),
      Succeeds());
  auto check = Parse<v1::ValidateRequest>("spec { name: 's' }");
  *check.mutable_tensor() = Tensor(DT_UINT8, {20'000'000}, "int_val: 0");
  for (int i = 0; i < 300; ++i) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() +
                         std::chrono::microseconds(500 + 25 * i));
    v1::ValidateResponse validate_response;
    v1::SpecSummary summary;
    const auto spec =
        Parse<v1::RegisterSpecRequest>(absl::StrCat("spec { name: '", i, "' dtype: DT_BOOL }"));
    const grpc::Status status = i % 2 == 0
                                    ? stubs_->tensors->Validate(&context, check, &validate_response)
                                    : stubs_->specs->RegisterSpec(&context, spec, &summary);
    ASSERT_THAT(status.error_code(), testing::AnyOf(grpc::OK, grpc::DEADLINE_EXCEEDED));
  }
}

TEST_F(LimitsTest, HealthAndReflectionRejectLargeMessages) {
  StartServer();
  for (const char* method : {"/grpc.health.v1.Health/Check",
                             "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"}) {
    EXPECT_THAT(stubs_->SendBytes(method, {std::string(8 * kMiB, '\x78')}),
                Fails(kResourceExhausted, "4 KiB"));
  }
  ExpectPeakMemoryAtMost(64);
}

TEST_F(LimitsTest, TheLargestSpecIsRegisteredWithinTheBudget) {
  StartServer({"--memory-budget", "256MiB"});
  constexpr std::string_view kBound =
      "{ dtype: DT_FLOAT tensor_shape { dim { size: 524288 } } float_val: [1, 2] }";
  EXPECT_THAT(
      RegisterSpec(absl::StrCat("name: 's' dtype: DT_DOUBLE shape { unknown_rank: true } minimum ",
                                kBound, " maximum ", kBound)),
      Succeeds());
  ExpectPeakMemoryAtMost(32 + 128);
}

TEST_F(LimitsTest, StallTimeoutEndsACallWithNoRequest) {
  StartServer({"--stall-timeout", "300ms"});
  grpc::ClientContext context;
  grpc::CompletionQueue queue;
  const auto call = grpc::GenericStub(stubs_->channel)
                        .PrepareCall(&context, "/tilecast.v1.TensorService/Validate", &queue);
  grpc::Status status;
  void* tag = nullptr;
  bool ok = false;
  call->StartCall(&queue);
  ASSERT_TRUE(queue.Next(&tag, &ok));
  call->Finish(&status, &queue);
  ASSERT_TRUE(queue.Next(&tag, &ok));
  EXPECT_THAT(FromGrpcStatus(status), Fails(kDeadlineExceeded, "--stall-timeout"));
}

TEST_F(LimitsTest, SlowSenderCannotHoldALargeLease) {
  StartServer({"--stall-timeout", "300ms"});
  grpc::ClientContext context;
  const auto stream = stubs_->tensors->TransformUpload(&context);
  stream->Write(MakeUploadHeader(Tensor(DT_UINT8, {100 * kMiB}), "ops { tile { multiples: 2 } }"));
  ASSERT_TRUE(WaitUntil([&] { return !stream->Write(MakeUploadChunk(MakeZeroTensor(1))); }));
  EXPECT_THAT(FromGrpcStatus(stream->Finish()), Fails(kDeadlineExceeded, "sent too little"));
}

TEST_F(LimitsTest, ZeroDisablesTheStallTimeout) {
  StartServer({"--stall-timeout", "0"});
  EXPECT_THAT(TransformTensor(MakeZeroTensor(3 * kMiB)), Succeeds());
}

TEST_F(LimitsTest, StallTimeoutEndsAStoppedReader) {
  StartServer({"--stall-timeout", "300ms"});
  const Stubs other(server_->address());
  grpc::ClientContext context;
  const auto stream = other.tensors->Transform(
      &context, MakeRequest(MakeZeroTensor(3 * kMiB), "ops { tile { multiples: 10000 } }"));
  EXPECT_THAT(TransformTensor(MakeZeroTensor(10)), Succeeds());
  EXPECT_TRUE(server_->WaitForLog("the client read nothing for 300ms"));
  ExpectPeakMemoryAtMost(64);
  EXPECT_LT(CountReplyBytes(*stream, '\0'), 100 * kMiB);
  EXPECT_FALSE(stream->Finish().ok());
}

TEST_F(LimitsTest, StallTimeoutEndsAnUploadThatNeverReads) {
  StartServer({"--stall-timeout", "300ms"});
  grpc::ClientContext context;
  const auto stream = stubs_->tensors->TransformUpload(&context);
  stream->Write(MakeUploadHeader(Tensor(DT_UINT8, {1000 * kMiB})));
  int sent = 0;
  while (sent < 1000 && stream->Write(MakeUploadChunk(MakeZeroTensor(kMiB)))) ++sent;
  EXPECT_LT(sent, 1000);
  EXPECT_TRUE(server_->WaitForLog("must read replies while it writes"));
}

TEST_F(LimitsTest, StallTimeoutEndsAStoppedUploadButNotAnIdleBatch) {
  StartServer({"--stall-timeout", "300ms"});
  grpc::ClientContext context;
  const auto batch = stubs_->tensors->TransformBatch(&context);
  const auto item = Parse<v1::BatchRequest>("items {}");
  v1::BatchResponse reply;
  ASSERT_TRUE(batch->Write(item) && batch->Read(&reply));

  const PartialUpload upload(*stubs_, 1);
  EXPECT_THAT(FromGrpcStatus(upload.stream->Finish()), Fails(kDeadlineExceeded, "--stall-timeout"));
  EXPECT_TRUE(server_->WaitForLog("the client sent too little"));
  EXPECT_TRUE(batch->Write(item) && batch->Read(&reply));
}

}  // namespace
}  // namespace tilecast::test
