// Listen addresses, and the lifetime of connections.

#include <sys/resource.h>

#include <filesystem>
#include <iterator>
#include <list>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "tests/service/service_test.h"

namespace tilecast::test {
namespace {

std::vector<std::string> GetLoopbackAddresses() {
  const bool has_ipv6 = std::filesystem::exists("/proc/net/if_inet6") &&
                        ReadFileContents("/proc/net/if_inet6").contains(" lo\n");
  if (has_ipv6) return {"127.0.0.1", "[::1]"};
  return {"127.0.0.1"};
}

class SocketsTest : public ServiceTest {
 protected:
  std::string GetPortSuffix() const {
    return server_->address().substr(server_->address().rfind(':'));
  }

  // Runs the command line on a result that is too large to complete, and discards its output.
  Process StartEndlessDownload() const {
    const std::filesystem::path binary_directory =
        std::filesystem::path(ServerProcess::Command({}).front()).parent_path();
    return Process({"sh", "-c", R"(exec "$0" "$@" >/dev/null)", binary_directory / "tilecast",
                    "--server", server_->address(), "--attempts", "1", "tile", "[1]", "--multiples",
                    "100000000000", "--output-format", "npy"});
  }

  int64_t CountOpenFds() const {
    return std::distance(
        std::filesystem::directory_iterator(absl::StrCat("/proc/", server_->pid(), "/fd")), {});
  }
};

TEST_F(SocketsTest, ListensOnlyOnTheConfiguredAddress) {
  for (const char* listen : {"127.0.0.1:0", "localhost:0"}) {
    StartServer({"--listen", listen});
    EXPECT_EQ(Stubs("127.0.0.1" + GetPortSuffix()).GetHealth(), "SERVING");
    EXPECT_EQ(Stubs("127.0.0.2" + GetPortSuffix()).GetHealth(), "UNKNOWN");
  }
}

TEST_F(SocketsTest, RefusesAHostNameIfAnyOfItsAddressesIsInUse) {
  for (const std::string& ip : GetLoopbackAddresses()) {
    StartServer({"--listen", ip + ":0"});
    for (const char* flag : {"--listen", "--health-listen", "--metrics-listen"}) {
      SCOPED_TRACE(flag);
      ExpectStartupFailure({flag, "localhost" + GetPortSuffix()}, 1,
                           ip + GetPortSuffix() + " is in use");
    }
  }
}

TEST_F(SocketsTest, EveryListenerBindsAllAddressesOfAHostName) {
  StartServer({"--listen", "localhost:0", "--health-listen", "localhost:0", "--metrics-listen",
               "localhost:0"});
  for (const std::string& ip : GetLoopbackAddresses()) {
    const auto get_address = [&](std::string_view log_label) {
      return absl::StrReplaceAll(server_->GetLoggedAddress(log_label), {{"localhost", ip}});
    };
    EXPECT_EQ(Stubs(get_address("listening on ")).GetHealth(), "SERVING");
    EXPECT_EQ(Stubs(get_address("health at ")).GetHealth(), "SERVING");
    EXPECT_THAT(ScrapeMetrics(get_address("metrics at ")), testing::HasSubstr("tilecast_specs 0"));
  }
}

TEST_F(SocketsTest, RejectsTwoPathsOfOneSocket) {
  const TempDir temp_directory;
  const std::string socket = temp_directory / "socket";
  std::filesystem::create_directory_symlink(temp_directory.path(), temp_directory / "link");
  for (const std::string& alias :
       {socket, "//" + socket, temp_directory / "./socket", temp_directory / "link/socket",
        std::filesystem::relative(socket).string()}) {
    ExpectStartupFailure({"--listen", "unix:" + socket, "--health-listen", "unix:" + alias}, 1,
                         "--health-listen must differ from --listen");
  }
}

TEST_F(SocketsTest, RemovesItsSocketButNoOtherFile) {
  const TempDir temp_directory;
  ExpectStartupFailure({"--listen", "unix:" + temp_directory.Write("notes", "kept")}, 1,
                       "cannot listen on");
  EXPECT_EQ(ReadFileContents(temp_directory / "notes"), "kept");

  StartServer({"--listen", "unix:" + temp_directory / "socket"});
  server_->Signal(SIGTERM);
  EXPECT_EQ(server_->Wait(), 0);
  EXPECT_FALSE(std::filesystem::exists(temp_directory / "socket"));
}

TEST_F(SocketsTest, ExitsDespiteAFrozenClient) {
  const TempDir temp_directory;
  for (std::vector<std::string> flags : {std::vector<std::string>{},
                                         {"--health-listen", "127.0.0.1:0"},
                                         {"--listen", "unix:" + temp_directory / "socket"}}) {
    flags.insert(flags.end(), {"--grace-period", "100ms", "--stall-timeout", "0"});
    StartServer(flags);
    const Process client = StartEndlessDownload();
    ASSERT_TRUE(WaitUntil([&] { return client.GetBytesWritten() > 8 << 20; }))
        << client.ReadStderr();
    client.Signal(SIGSTOP);
    server_->Signal(SIGTERM);
    ASSERT_TRUE(WaitUntil([&] { return !server_->IsRunning(); }));
    EXPECT_EQ(server_->Wait(), 0);
  }
}

// Like a proxy whose client pauses, a stopped process does not read its socket.
TEST_F(SocketsTest, KeepsAnUnreadConnectionUntilTheStallTimeout) {
  StartServer({"--stall-timeout", "10m"});
  const Process client = StartEndlessDownload();
  ASSERT_TRUE(WaitUntil([&] { return client.GetBytesWritten() > 8 << 20; })) << client.ReadStderr();
  client.Signal(SIGSTOP);
  absl::SleepFor(absl::Seconds(25));  // Exceeds gRPC's default keepalive timeout.
  const int64_t expected_bytes = client.GetBytesWritten() + (256 << 20);  // Exceeds all buffers.
  client.Signal(SIGCONT);
  EXPECT_TRUE(WaitUntil([&] { return client.GetBytesWritten() > expected_bytes; }))
      << client.ReadStderr();
}

TEST_F(SocketsTest, ClosesConnectionsAfterClientsDisconnect) {
  StartServer();
  const int64_t before = CountOpenFds();
  for (int i = 0; i < 20; ++i) ASSERT_EQ(Stubs(server_->address()).GetHealth(), "SERVING");
  EXPECT_TRUE(WaitUntil([&] { return CountOpenFds() <= before; }));
}

TEST_F(SocketsTest, RecoversFromFdExhaustion) {
  StartServer();
  ASSERT_THAT(TransformTensor(MakeZeroTensor(1)), Succeeds());
  rlimit limit{};
  ASSERT_EQ(prlimit(server_->pid(), RLIMIT_NOFILE, nullptr, &limit), 0);
  limit.rlim_cur = CountOpenFds() + 4;
  ASSERT_EQ(prlimit(server_->pid(), RLIMIT_NOFILE, &limit, nullptr), 0);
  {
    std::list<Stubs> clients;
    for (int i = 0; i < 16; ++i) clients.emplace_back(server_->address()).channel->GetState(true);
    ASSERT_TRUE(server_->WaitForLog("cannot accept a connection")) << server_->ReadStderr();
    EXPECT_THAT(TransformTensor(MakeZeroTensor(1)), Succeeds());
  }
  EXPECT_TRUE(WaitUntil([&] { return Stubs(server_->address()).GetHealth() == "SERVING"; }));
}

}  // namespace
}  // namespace tilecast::test
