// Which thread runs a client's event loop, and the resources that a client uses.

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <iterator>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/synchronization/notification.h"
#include "core/transport/client_loop.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/library.h"
#include "tests/support/process.h"

namespace tilecast::test {
namespace {

// Calls `done` as the loop's borrower, once the loop thread is idle.
bool RunOnBorrowedLoop(transport::ClientLoop& loop, absl::FunctionRef<bool()> done) {
  return WaitUntil([&] {
    bool borrowed = true;
    loop.RunUntil(done, [&] { borrowed = false; });
    return borrowed;
  });
}

int64_t CountFileDescriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

TEST(ClientLoopTest, RunsTasksOnSingleCallerThread) {
  transport::ClientLoop& loop = *transport::ClientLoop::Acquire();
  std::thread::id task_thread_id;
  bool posted = false;
  ASSERT_TRUE(RunOnBorrowedLoop(loop, [&] {
    if (!std::exchange(posted, true))
      loop.engine()->Run([&] { task_thread_id = std::this_thread::get_id(); });
    return task_thread_id != std::thread::id();
  }));
  EXPECT_EQ(task_thread_id, std::this_thread::get_id());
}

TEST(ClientLoopTest, RunsTasksOnLoopThreadBetweenCalls) {
  transport::ClientLoop& loop = *transport::ClientLoop::Acquire();
  absl::Notification ran;
  ASSERT_TRUE(RunOnBorrowedLoop(loop, [&] {
    loop.engine()->Run([&] { ran.Notify(); });
    return true;
  }));
  EXPECT_TRUE(ran.WaitForNotificationWithTimeout(absl::Seconds(30)));
}

TEST(ClientLoopTest, ThreadsThatShareAClientGetTheirOwnResults) {
  const ServerProcess server;
  const Client client({.address = server.address()});
  const auto call = [&](int32_t seed) {
    for (int32_t i = 0; i < 300; ++i) {
      const std::vector<int32_t> values(i % 100 == seed ? 2 * kElementsPerChunk : 3,
                                        1000 * seed + i);
      ASSERT_EQ(
          CopyValues<int32_t>(ValueOrThrow(client.Transform(MakeVectorView(values), Pipeline()))),
          values);
      std::this_thread::sleep_for(
          std::chrono::microseconds(i * seed % 7 * 200));  // Varies the overlap of calls.
    }
  };
  std::vector<std::jthread> threads;
  for (const int32_t seed : {1, 2, 3}) threads.emplace_back(call, seed);
}

TEST(ClientLoopTest, AllowsReentrantCallsFromCallback) {
  const ServerProcess server;
  const Client client({.address = server.address()});
  const std::vector<int32_t> values = {1, 2};
  int healthy = 0;
  const auto check_health = [&](size_t /*index*/, const absl::StatusOr<Tensor>& result) {
    healthy += result.ok() && client.Health().ok() ? 1 : 0;
  };
  EXPECT_EQ(
      client.TransformBatch(std::vector(50, MakeVectorView(values)), Pipeline(), check_health),
      absl::OkStatus());
  EXPECT_EQ(healthy, 50);
}

TEST(ClientLoopTest, LoopbackConnectionUsesReno) {
  const ServerProcess server;
  const Client client({.address = server.address()});
  ValueOrThrow(client.ListSpecs());
  std::vector<std::string> algorithms;
  for (const auto& file : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::array<char, 16> name{};
    socklen_t size = name.size();
    const int descriptor = std::stoi(file.path().filename());
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_CONGESTION, name.data(), &size) == 0) {
      algorithms.emplace_back(name.data());
    }
  }
  EXPECT_THAT(algorithms, ::testing::Contains("reno"));
}

TEST(ClientLoopTest, ClientUsesAndReleasesOneFileDescriptor) {
  constexpr int64_t kClients = 100;
  const int64_t loop_fd_count = 3 * static_cast<int64_t>(transport::GetMaxLoopCount());
  const ServerProcess server;
  ASSERT_EQ(Client({.address = server.address()}).Health(), absl::OkStatus());
  const int64_t before = CountFileDescriptors();
  std::vector<Client> clients;
  for (int i = 0; i < kClients; ++i) {
    ValueOrThrow(clients.emplace_back(ClientOptions{.address = server.address()}).ListSpecs());
  }
  EXPECT_LE(CountFileDescriptors(), before + loop_fd_count + kClients);
  clients.clear();
  EXPECT_TRUE(WaitUntil([&] { return CountFileDescriptors() <= before + loop_fd_count; }));
}

}  // namespace
}  // namespace tilecast::test
