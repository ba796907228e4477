// The C++ library against a fake server that injects faults.

#include <atomic>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "gtest/gtest.h"
#include "tests/client/library.h"
#include "tests/support/process.h"
#include "tilecast/v1/spec_service.grpc.pb.h"
#include "tilecast/v1/tensor_service.grpc.pb.h"

namespace tilecast::test {
namespace {

struct FaultyService : v1::TensorService::Service {
  // Sends `replies`.
  grpc::Status Transform(grpc::ServerContext* /*context*/, const v1::TransformRequest* request,
                         grpc::ServerWriter<v1::TransformResponse>* stream) override {
    pack_strings_requested = request->pack_strings();
    for (const std::string& text : replies) {
      v1::TransformResponse response;
      EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &response)) << text;
      stream->Write(response);
    }
    return ++call_count <= failure_count ? failure : grpc::Status::OK;
  }

  // Echoes, and when it fails does so after three chunks.
  grpc::Status TransformUpload(
      grpc::ServerContext* /*context*/,
      grpc::ServerReaderWriter<v1::TransformResponse, v1::UploadRequest>* stream) override {
    const bool fails = ++call_count <= failure_count;
    v1::UploadRequest request;
    v1::TransformResponse response;
    stream->Read(&request);
    *response.mutable_shape() = request.header().tensor().tensor_shape();
    for (int chunks = 0; stream->Read(&request); ++chunks) {
      if (fails && chunks == 3) return MakeUnavailableStatus();
      const int64_t count = request.chunk().tensor_shape().dim(0).size();
      *response.mutable_tensor() = request.chunk();
      response.set_last(response.offset() + count == response.shape().dim(0).size());
      stream->Write(response);
      response.set_offset(response.offset() + count);
    }
    return grpc::Status::OK;
  }

  // Echoes the first `items_per_stream` items, and then is unavailable.
  grpc::Status TransformBatch(
      grpc::ServerContext* /*context*/,
      grpc::ServerReaderWriter<v1::BatchResponse, v1::BatchRequest>* stream) override {
    ++call_count;
    v1::BatchRequest request;
    v1::BatchResponse response;
    stream->Read(&request);
    for (int i = 0; i < std::min(items_per_stream, request.items_size()); ++i) {
      pack_strings_requested = request.items(i).pack_strings();
      v1::BatchResult& result = *response.add_results();
      result.set_index(i);
      *result.mutable_response()->mutable_tensor() = request.items(i).tensor();
      *result.mutable_response()->mutable_shape() = request.items(i).tensor().tensor_shape();
      result.mutable_response()->set_last(true);
    }
    stream->Write(response);
    return MakeUnavailableStatus();
  }

  static grpc::Status MakeUnavailableStatus() { return {grpc::StatusCode::UNAVAILABLE, "busy"}; }

  std::vector<std::string> replies;
  int failure_count = 0;
  grpc::Status failure = MakeUnavailableStatus();  // Of Transform.
  int items_per_stream = 0;
  std::atomic<int> call_count = 0;
  std::atomic<bool> pack_strings_requested = false;
};

struct FaultySpecService : v1::SpecService::Service {
  grpc::Status DeleteSpec(grpc::ServerContext* /*context*/,
                          const v1::DeleteSpecRequest* /*request*/,
                          v1::DeleteSpecResponse* /*response*/) override {
    ++call_count;
    return failure;
  }

  grpc::Status failure;
  std::atomic<int> call_count = 0;
};

class FaultyServerTest : public ::testing::Test {
 protected:
  FaultyServerTest() {
    grpc::EnableDefaultHealthCheckService(true);
    server_ = grpc::ServerBuilder()
                  .AddListeningPort(address_, grpc::InsecureServerCredentials())
                  .RegisterService(&service)
                  .RegisterService(&spec_service)
                  .BuildAndStart();
  }

  Client MakeClient() const {
    return Client({.address = address_, .attempts = 3, .backoff = absl::Milliseconds(1)});
  }

  // A chunk of a result whose shape is [`total`].
  static std::string MakeReply(int offset, int count, bool last, int total = 4,
                               std::string_view dtype = "DT_INT32") {
    return absl::StrCat("tensor { dtype: ", dtype, " tensor_shape { dim { size: ", count,
                        " } } int_val: 7 } shape { dim { size: ", total, " } } offset: ", offset,
                        " last: ", last ? "true" : "false");
  }

  FaultyService service;
  FaultySpecService spec_service;
  const std::vector<int32_t> small = MakeIota<int32_t>(4);

 private:
  TempDir temp_directory_;
  std::string address_ = "unix:" + temp_directory_ / "socket";
  std::unique_ptr<grpc::Server> server_;
};

TEST_F(FaultyServerTest, RequestsPackedStringsAndAcceptsUnpacked) {
  const std::vector<std::string_view> strings = {"ab"};
  service.replies = {"tensor { dtype: DT_STRING string_val: 'ab' } last: true"};
  const Tensor whole = ValueOrThrow(MakeClient().Transform(MakeVectorView(strings), Pipeline()));
  EXPECT_EQ(CopyValues<std::string_view>(whole), strings);
  EXPECT_TRUE(service.pack_strings_requested.exchange(false));

  service.items_per_stream = 1;
  const auto items =
      ValueOrThrow(MakeClient().TransformBatch(std::vector{MakeVectorView(strings)}, Pipeline()));
  EXPECT_EQ(CopyValues<std::string_view>(items.at(0).value()), strings);
  EXPECT_TRUE(service.pack_strings_requested);
}

TEST_F(FaultyServerTest, IncompleteResultIsDataLoss) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{}, "ended before its last"},
      {{MakeReply(0, 4, false)}, "ended before its last"},
      {{MakeReply(0, 3, true)}, "3 elements where 4 remain"},
      {{MakeReply(0, 5, true)}, "5 elements where 4 remain"},
      {{MakeReply(0, 2, false), MakeReply(1, 2, true)}, "starts at element 1, not 2"},
      {{MakeReply(0, 2, false), MakeReply(2, 3, true, 5)}, "shape changed"},
      {{MakeReply(0, 4, true), MakeReply(4, 1, true)}, "after the last"},
      {{MakeReply(0, 4, true, 4, "DT_INT16")}, "int16, not int32"},
      {{MakeReply(0, 4, true, -4)}, "dimension below 0"},
      {{"last: true"}, "dtype is not set"},
  };
  for (const auto& [messages, cause] : cases) {
    service.replies = messages;
    const absl::Status status = MakeClient().Transform(MakeVectorView(small), Pipeline()).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kDataLoss) << cause;
    EXPECT_THAT(status.message(), ::testing::HasSubstr(cause));
  }
}

TEST_F(FaultyServerTest, ReplaysABoundedNumberOfTimes) {
  service.replies = {MakeReply(0, 4, true)};
  service.failure_count = 5;
  const Client client = MakeClient();
  EXPECT_EQ(client.Transform(MakeVectorView(small), Pipeline()).status().code(),
            absl::StatusCode::kUnavailable);
  EXPECT_EQ(service.call_count, 3);
  EXPECT_TRUE(client.connected());
  EXPECT_EQ(CopyValues<int32_t>(ValueOrThrow(
                client.Transform(MakeSinglePassSource(MakeVectorView(small)), Pipeline()))),
            std::vector<int32_t>(4, 7));
}

TEST_F(FaultyServerTest, ReplaysACallThatTheServerCancelled) {
  service.replies = {MakeReply(0, 4, true)};
  service.failure_count = 1;
  service.failure = grpc::Status::CANCELLED;
  EXPECT_EQ(MakeClient().Transform(MakeVectorView(small), Pipeline()).status(), absl::OkStatus());
  EXPECT_EQ(service.call_count, 2);
}

TEST_F(FaultyServerTest, ReplaysAStreamThatAProxyReset) {
  service.replies = {MakeReply(0, 4, true)};
  service.failure_count = 1;
  service.failure = {grpc::INTERNAL, "Received RST_STREAM with error code 2"};
  EXPECT_EQ(MakeClient().Transform(MakeVectorView(small), Pipeline()).status(), absl::OkStatus());
  EXPECT_EQ(service.call_count, 2);
}

TEST_F(FaultyServerTest, ReplaysUploadOnlyIfSourceAndSinkAreRestartable) {
  const std::vector<int32_t> values = MakeIota<int32_t>(8 * kElementsPerChunk);
  service.failure_count = 2;
  EXPECT_TRUE(CopyValues<int32_t>(ValueOrThrow(
                  MakeClient().Transform(MakeVectorView(values), Pipeline()))) == values);

  service.call_count = 0;
  EXPECT_EQ(MakeClient()
                .Transform(MakeSinglePassSource(MakeVectorView(values)), Pipeline())
                .status()
                .code(),
            absl::StatusCode::kUnavailable);
  EXPECT_EQ(service.call_count, 1);
}

TEST_F(FaultyServerTest, NeverReplaysADeleteThatWasSent) {
  for (const grpc::Status& failure :
       {FaultyService::MakeUnavailableStatus(), grpc::Status::CANCELLED,
        grpc::Status(grpc::INTERNAL, "Received RST_STREAM with error code 2")}) {
    spec_service.failure = failure;
    const absl::Status status = MakeClient().DeleteSpec("a");
    EXPECT_EQ(status.code(), absl::StatusCode::kUnavailable);
    EXPECT_THAT(status.message(), ::testing::HasSubstr("may have taken effect"));
    EXPECT_EQ(spec_service.call_count.exchange(0), 1);
  }
}

TEST_F(FaultyServerTest, NeverDeliversAChunkTwice) {
  service.replies = {MakeReply(0, 2, false)};
  service.failure_count = 1;
  CountingSink sink;
  EXPECT_EQ(MakeClient().Transform(MakeVectorView(small), Pipeline(), sink).status().code(),
            absl::StatusCode::kUnavailable);
  EXPECT_EQ(sink.count(), 2);
}

TEST_F(FaultyServerTest, ReplaysOnlyTheUnansweredItemsOfABatch) {
  std::vector<std::vector<int32_t>> values;
  std::vector<TensorView> inputs;
  inputs.reserve(10);
  for (int i = 0; i < 10; ++i) inputs.push_back(MakeVectorView(values.emplace_back(1, i)));
  const Pipeline unstacked = Pipeline().Tile({1});
  EXPECT_FALSE(MakeClient().TransformBatch(inputs, unstacked).ok());
  EXPECT_EQ(service.call_count.exchange(0), 3);

  service.items_per_stream = 2;
  const auto results = ValueOrThrow(MakeClient().TransformBatch(inputs, unstacked));
  EXPECT_EQ(service.call_count, 5);
  ASSERT_EQ(results.size(), 10);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(CopyValues<int32_t>(results[i].value()), values[i]);
}

}  // namespace
}  // namespace tilecast::test
