// The health service.

#include <map>
#include <string>

#include "grpc/health/v1/health.pb.h"
#include "grpcpp/generic/generic_stub.h"
#include "tests/service/service_test.h"

namespace tilecast::test {
namespace {

using grpc::health::v1::HealthCheckResponse;
using HealthTest = ServiceTest;

TEST_F(HealthTest, ListReportsEveryServiceOnBothPorts) {
  const TempDir temp_directory;
  StartServer({"--health-listen", "127.0.0.1:0", "--drain-delay", "1m", "--tokens",
               temp_directory.Write("tokens", "user user-0123456789abcdef")});
  const auto expect_statuses = [](const Stubs& stubs, const std::string& status) {
    const std::map<std::string, std::string> expected = {
        {"", status},
        {"grpc.health.v1.Health", status},
        {"grpc.reflection.v1.ServerReflection", status},
        {"tilecast.v1.SpecService", status},
        {"tilecast.v1.TensorService", status},
    };
    EXPECT_EQ(stubs.ListHealth(), expected);
  };
  const Stubs health_port(server_->GetLoggedAddress("health at "));
  expect_statuses(*stubs_, "SERVING");
  expect_statuses(health_port, "SERVING");

  server_->Signal(SIGTERM);
  ASSERT_TRUE(WaitUntil([&] { return stubs_->GetHealth() == "NOT_SERVING"; }));
  expect_statuses(*stubs_, "NOT_SERVING");
  expect_statuses(health_port, "NOT_SERVING");
  server_.reset();  // Skips the rest of the drain delay.
}

TEST_F(HealthTest, WatchReportsTheShutdown) {
  StartServer({"--drain-delay", "1m"});
  grpc::ClientContext context;
  grpc::CompletionQueue queue;
  const auto call =
      grpc::TemplatedGenericStub<grpc::health::v1::HealthCheckRequest, HealthCheckResponse>(
          stubs_->channel)
          .PrepareCall(&context, "/grpc.health.v1.Health/Watch", &queue);
  const auto await_success = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  call->StartCall(&queue);
  ASSERT_TRUE(await_success());
  call->WriteLast({}, {}, &queue);
  ASSERT_TRUE(await_success());
  for (const auto expected : {HealthCheckResponse::SERVING, HealthCheckResponse::NOT_SERVING}) {
    HealthCheckResponse response;
    call->Read(&response, &queue);
    ASSERT_TRUE(await_success());
    EXPECT_EQ(response.status(), expected);
    server_->Signal(SIGTERM);
  }
  server_.reset();  // Skips the rest of the drain delay.
}

}  // namespace
}  // namespace tilecast::test
