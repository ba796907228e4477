// The C++ library with several replicas, bearer tokens and retries.

#include <atomic>
#include <csignal>
#include <filesystem>
#include <future>
#include <memory>
#include <set>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/library.h"
#include "tests/support/process.h"
#include "tilecast/internal/token_source.h"

namespace tilecast::test {
namespace {

using Flags = std::vector<std::string>;

// No channel is made here, so nothing is resolved or connected to.
TEST(TokenTest, AllowsPlaintextOnlyForLocalTargets) {
  using client_internal::TokenSource;
  for (const char* local : {"localhost:1", "dns:///localhost:1", "[::1]:1", "127.0.0.1", "unix:a",
                            "ipv4:127.0.0.1:1,127.0.0.2:1"}) {
    EXPECT_EQ(
        ValueOrThrow(TokenSource::Create({.address = local, .token = "a"}))->GetAuthorization(),
        "Bearer a");
  }
  for (const char* other :
       {"tiles.test:1", "192.0.2.1:1", "127.tiles.test:1", "127.0.0.1.tiles.test:1",
        "localhost.test:1", "ipv4:127.0.0.1:1,192.0.2.1:1", "dns://192.0.2.1/localhost:1", ""}) {
    EXPECT_THAT(TokenSource::Create({.address = other, .token = "a"}).status().message(),
                ::testing::HasSubstr("in plaintext"));
    EXPECT_TRUE(TokenSource::Create({.address = other, .token = "a", .insecure = true}).ok());
    EXPECT_TRUE(TokenSource::Create({.address = other, .tls = TlsOptions(), .token = "a"}).ok());
  }
}

TEST(TokenTest, AuthenticatesBatches) {
  const TempDir temp_directory;
  const std::string token = "secret-0123456789abcdef";
  const ServerProcess server({"--tokens", temp_directory.Write("tokens", "user " + token)});
  for (const int64_t count : {int64_t{1}, 2 * kElementsPerChunk}) {
    const std::vector<int32_t> values(count);
    const auto send = [&](const std::string& text) {
      return Client({.address = server.address(), .token = text})
          .TransformBatch(std::vector{MakeVectorView(values)}, Pipeline());
    };
    EXPECT_TRUE(ValueOrThrow(send(token)).at(0).ok());
    EXPECT_EQ(send("unknown").status().code(), absl::StatusCode::kUnauthenticated);
    EXPECT_EQ(send("a\nb").status().code(), absl::StatusCode::kInvalidArgument);
  }
}

TEST(TokenTest, RereadsTokenFileAfterRotation) {
  const TempDir directory;
  const std::string new_token = "new-0123456789abcdef";
  const ServerProcess server({"--tokens", directory.Write("tokens", "admin " + new_token)});
  const Client client(
      {.address = server.address(), .attempts = 1, .token_file = directory.Write("token", "old")});
  EXPECT_EQ(client.ListSpecs().status().code(), absl::StatusCode::kUnauthenticated);
  directory.Write("token", new_token);
  EXPECT_EQ(client.DeleteSpec("a").code(), absl::StatusCode::kNotFound);
}

TEST(TokenTest, ReloadsPeriodicallyAndKeepsLastValidToken) {
  const TempDir directory;
  const std::string path = directory.Write("token", "first");
  const auto source = ValueOrThrow(client_internal::TokenSource::Create({.token_file = path}));
  directory.Write("token", "");
  EXPECT_EQ(source->ReloadAuthorization(), "Bearer first");
  std::filesystem::remove(path);
  EXPECT_EQ(source->ReloadAuthorization(), "Bearer first");
  directory.Write("token", "second\n");
  EXPECT_TRUE(WaitUntil([&] { return source->GetAuthorization() == "Bearer second"; }));
}

TEST(DeleteSpecTest, RetriesUntilConnected) {
  const TempDir directory;
  const std::string address = "unix:" + directory / "socket";
  const Client client({.address = address, .attempts = 30});
  ASSERT_FALSE(client.WithDeadline(absl::Now() + absl::Milliseconds(200)).DeleteSpec("a").ok());
  auto status = std::async(std::launch::async, [&] { return client.DeleteSpec("a"); });
  const ServerProcess server({"--listen", address});
  EXPECT_EQ(status.get().code(), absl::StatusCode::kNotFound);
}

TEST(BalancingTest, SpreadsCallsAndAvoidsADrainingReplica) {
  const ServerProcess first({"--drain-delay", "60s"});
  const ServerProcess second;
  tensorflow::BoundedTensorSpecProto spec;
  spec.set_name("marks-the-first");
  spec.set_dtype(tensorflow::DT_BOOL);
  ValueOrThrow(Client({.address = first.address()}).RegisterSpec(spec));

  const Client client({.address = "ipv4:" + first.address() + "," + second.address()});
  const auto spec_counts = [&] {
    std::set<size_t> counts;
    for (int i = 0; i < 10; ++i) counts.insert(ValueOrThrow(client.ListSpecs()).size());
    return counts;
  };
  ASSERT_TRUE(WaitUntil([&] { return spec_counts() == std::set<size_t>{0, 1}; }));
  first.Signal(SIGTERM);
  ASSERT_TRUE(WaitUntil([&] { return spec_counts() == std::set<size_t>{0}; }));

  // A draining replica is still used if it is the only one.
  EXPECT_EQ(ValueOrThrow(Client({.address = first.address()}).ListSpecs()).size(), 1);
  EXPECT_THAT(Client({.address = first.address(), .attempts = 1}).ListSpecs().status().message(),
              ::testing::HasSubstr("it is draining"));
}

TEST(BalancingTest, NoCallFailsWhileReplicasRestartOrDie) {
  std::vector<std::unique_ptr<ServerProcess>> replicas(3);
  for (auto& replica : replicas) replica = std::make_unique<ServerProcess>();
  const Client client(
      {.address = absl::StrCat("ipv4:", replicas[0]->address(), ",", replicas[1]->address(), ",",
                               replicas[2]->address())});
  std::atomic<int> rounds = 0;
  const auto load = [&](const std::stop_token& stop, int64_t count, int batch_size) {
    const std::vector<int32_t> values = MakeIota<int32_t>(count);
    const auto check = [&](size_t /*index*/, const absl::StatusOr<Tensor>& result) {
      EXPECT_TRUE(result.ok() && CopyValues<int32_t>(*result) == values) << result.status();
    };
    const std::vector<TensorView> batch(batch_size, MakeVectorView(values));
    for (; !stop.stop_requested(); ++rounds) {
      check(0, client.Transform(MakeVectorView(values), Pipeline()));
      EXPECT_EQ(client.TransformBatch(batch, Pipeline(), check), absl::OkStatus());
    }
  };
  const std::jthread small(load, 4, 1000);
  const std::jthread large(load, 2 * kElementsPerChunk, 1);
  for (const int signal : {SIGTERM, SIGKILL}) {
    for (auto& replica : replicas) {
      ASSERT_TRUE(WaitUntil([&, target_round = rounds + 50] { return rounds > target_round; }));
      replica->Signal(signal);
      replica->Wait();
      replica = std::make_unique<ServerProcess>(Flags{"--listen", replica->address()});
    }
  }
}

}  // namespace
}  // namespace tilecast::test
