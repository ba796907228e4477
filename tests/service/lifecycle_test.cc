// Startup and shutdown.

#include <filesystem>

#include "core/transport/grpc_status.h"
#include "tests/service/service_test.h"

namespace tilecast::test {
namespace {

using testing::HasSubstr;

class LifecycleTest : public ServiceTest {
 protected:
  const TempDir temp_directory_;
};

TEST_F(LifecycleTest, StopsGracefully) {
  StartServer();
  EXPECT_EQ(stubs_->GetHealth(), "SERVING");
  EXPECT_EQ(stubs_->GetHealth("tilecast.v1.TensorService"), "SERVING");

  grpc::ClientContext upload_context;
  const auto upload = stubs_->tensors->TransformUpload(&upload_context);
  v1::TransformResponse reply;
  upload->Write(MakeUploadHeader(Tensor(DT_UINT8, {(1 << 20) + 1})));
  ASSERT_TRUE(upload->Write(MakeUploadChunk(MakeZeroTensor(1 << 20))) && upload->Read(&reply));
  grpc::ClientContext batch_context;
  const auto batch = stubs_->tensors->TransformBatch(&batch_context);
  v1::BatchResponse results;
  ASSERT_TRUE(batch->Write(Parse<v1::BatchRequest>("items {}")) && batch->Read(&results));

  server_->Signal(SIGTERM);
  EXPECT_THAT(FromGrpcStatus(batch->Finish()), Fails(kUnavailable, "stopping"));
  EXPECT_EQ(stubs_->GetHealth(), "NOT_SERVING");
  EXPECT_THAT(TransformTensor(MakeZeroTensor(1)), Fails(kUnavailable, "stopping"));

  upload->WriteLast(MakeUploadChunk(MakeZeroTensor(1)), {});
  EXPECT_TRUE(upload->Read(&reply) && reply.last());
  EXPECT_TRUE(upload->Finish().ok());
  EXPECT_EQ(server_->Wait(), 0);
}

TEST_F(LifecycleTest, AcceptsCallsDuringTheDrainDelay) {
  StartServer({"--drain-delay", "2s", "--health-listen", "127.0.0.1:0"});
  const Stubs probe(server_->GetLoggedAddress("health at "));
  server_->Signal(SIGTERM);
  EXPECT_TRUE(WaitUntil([&] { return probe.GetHealth() == "NOT_SERVING"; }));
  EXPECT_THAT(TransformTensor(MakeZeroTensor(1)), Succeeds());
}

TEST_F(LifecycleTest, EndsCallsThatExceedTheGracePeriod) {
  StartServer({"--grace-period", "100ms"});
  grpc::ClientContext upload_context;
  const auto upload = stubs_->tensors->TransformUpload(&upload_context);
  v1::TransformResponse reply;
  upload->Write(MakeUploadHeader(Tensor(DT_UINT8, {1 << 21})));
  ASSERT_TRUE(upload->Write(MakeUploadChunk(MakeZeroTensor(1 << 20))) && upload->Read(&reply));
  grpc::ClientContext unread_context;
  const auto unread = stubs_->tensors->Transform(
      &unread_context, MakeRequest(MakeZeroTensor(1000), "ops { tile { multiples: 10000000 } }"));
  ASSERT_TRUE(unread->Read(&reply));

  server_->Signal(SIGTERM);
  EXPECT_THAT(FromGrpcStatus(upload->Finish()), Fails(kUnavailable, "stopping"));
  EXPECT_EQ(server_->Wait(), 0);
  EXPECT_THAT(server_->ReadStderr(), HasSubstr("ended 2 calls"));
}

TEST_F(LifecycleTest, RefusesAnAddressOrARegistryThatIsInUse) {
  for (const std::string& listen :
       {std::string("127.0.0.1:0"), "unix:" + temp_directory_ / "socket"}) {
    StartServer({"--listen", listen, "--registry", temp_directory_ / "registry.db"});
    ExpectStartupFailure({"--listen", server_->address()}, 1, "cannot listen on");
    ExpectStartupFailure({"--registry", temp_directory_ / "registry.db"}, 1,
                         "registry.db: the file is in use");
    EXPECT_THAT(TransformTensor(MakeZeroTensor(1)), Succeeds());
  }
}

TEST_F(LifecycleTest, ReplacesTheStaleSocketOfAKilledServer) {
  for (int run = 0; run < 2; ++run) {
    StartServer({"--listen", "unix:" + temp_directory_ / "socket"});
    EXPECT_THAT(TransformTensor(MakeZeroTensor(1)), Succeeds());
  }
}

TEST_F(LifecycleTest, ReportsTheCauseOfAStartupFailure) {
  ExpectStartupFailure({"--specs", temp_directory_.Write("bad.json", "{")}, 1, "bad.json");
  ExpectStartupFailure({"--registry", temp_directory_.path()}, 1,
                       "cannot open the file for writing");
  ExpectStartupFailure({"--listen", "127.0.0.1:70000"}, 1, "HOST:PORT");
  ExpectStartupFailure({"--listen", "127.0.0.1"}, 1, "HOST:PORT");
  ExpectStartupFailure({"--memory-budget", "lots"}, 2, "--memory-budget");
  ExpectStartupFailure({"--memory-budget", "32M", "--max-message-size", "8M"}, 2, "a fifth");
  ExpectStartupFailure({"--registry", "host=db dbname=specs"}, 1, "postgresql:// URL");
  ExpectStartupFailure({"--max-ops", "0"}, 2, "--max-ops");
  ExpectStartupFailure({"--stall-timeout", "soon"}, 2, "--stall-timeout");
}

TEST_F(LifecycleTest, ReadsFlagsFromTheEnvironment) {
  Process server({"env", "XDG_STATE_HOME=" + temp_directory_.path(), "TILECAST_LISTEN=127.0.0.1:0",
                  "TILECAST_MEMORY_BUDGET=256Mi",
                  "TILECAST_SPECS=" + temp_directory_.Write("a b.pbtxt", "dtype: DT_BOOL"),
                  ServerProcess::Command({}).front()});
  ASSERT_TRUE(server.WaitForLog("listening on")) << server.ReadStderr();
  EXPECT_THAT(server.ReadStderr(), HasSubstr("1 spec in"));
  EXPECT_THAT(server.ReadStderr(), HasSubstr("budget 256 MiB; messages up to 32 MiB"));
  EXPECT_TRUE(std::filesystem::exists(temp_directory_ / "tilecast/registry.db"));

  Process misconfigured_server({"env", "TILECAST_LISTEN=127.0.0.1:0", "TILECAST_REGISTRY=:memory:",
                                "TILECAST_MAX_OPS=-1", ServerProcess::Command({}).front()});
  EXPECT_TRUE(misconfigured_server.WaitForLog("--max-ops")) << "a bad value must not be ignored";
}

}  // namespace
}  // namespace tilecast::test
