// What a handler sees of a real gRPC call.

#include <memory>

#include "absl/time/clock.h"
#include "gtest/gtest.h"
#include "server/call/call_runtime.h"
#include "server/call/unary_handler.h"
#include "server/grpc/listener.h"
#include "tests/support/matchers.h"
#include "tests/support/stubs.h"

namespace tilecast::test {
namespace {

TEST(GrpcStreamTest, ExposesTheDeadlineMetadataPeerAndRole) {
  const ServerOptions options = {.listen = "127.0.0.1:0"};
  const std::unique_ptr<Security> security = Security::Load({}, options.listen).value();
  CallRuntime runtime(options.limits, options.stall_timeout);
  CallTracker tracker(options.limits.streams);

  // The handler returns its context as a spec's name and version.
  const auto create_handler = [](const CallContext& context) {
    return std::make_unique<UnaryHandler<v1::GetSpecRequest, v1::Spec>>(
        [&context](const v1::GetSpecRequest& /*request*/, v1::Spec& response) {
          EXPECT_THAT(context.GetPeer(), testing::StartsWith("ipv4:127.0.0.1:"));
          EXPECT_EQ(context.role(), Role::kAdmin);
          response.mutable_spec()->set_name(context.FindMetadata("trace-id").value_or("absent"));
          const absl::Time deadline = context.GetDeadline();
          response.set_version(deadline == absl::InfiniteFuture() ? -1
                                                                  : absl::ToUnixSeconds(deadline));
          return absl::OkStatus();
        });
  };
  ServiceTable services;
  services.Register(
      {v1::Spec::descriptor()->file()->service(0), {{"GetSpec", Role::kUser, create_handler}}},
      *runtime.metrics);
  const std::unique_ptr<Listener> listener =
      Listener::OpenMain(options, {services, *security, runtime, tracker, tracker}).value();
  const Stubs stubs(listener->address());

  v1::Spec response;
  grpc::ClientContext default_context;
  EXPECT_TRUE(stubs.specs->GetSpec(&default_context, {}, &response).ok());
  EXPECT_EQ(response.spec().name(), "absent");
  EXPECT_EQ(response.version(), -1);

  const absl::Time deadline = absl::Now() + absl::Hours(1);
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(deadline));
  context.AddMetadata("trace-id", "first");
  context.AddMetadata("trace-id", "second");
  EXPECT_TRUE(stubs.specs->GetSpec(&context, {}, &response).ok());
  EXPECT_EQ(response.spec().name(), "first");
  EXPECT_NEAR(response.version(), absl::ToUnixSeconds(deadline), 120);

  listener->Close(absl::Seconds(1));
  tracker.WaitUntilEmpty(absl::InfiniteDuration());
  runtime.JoinPools();
}

}  // namespace
}  // namespace tilecast::test
