#include <filesystem>
#include <string>
#include <vector>

#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "gtest/gtest.h"
#include "server/call/memory_budget.h"
#include "server/call/parse_memory.h"
#include "server/limits.h"
#include "server/machine_memory.h"
#include "tests/support/matchers.h"
#include "tests/support/process.h"
#include "tests/support/protos.h"

namespace tilecast::test {
namespace {

TEST(MemoryBudget, NotifiesAWaiterOnceItsLeaseFits) {
  using enum MemoryBudget::GrowResult;
  MemoryBudget budget(64 * kMiB);
  MemoryBudget::Lease first(budget);
  MemoryBudget::Lease second(budget);
  MemoryBudget::Lease small(budget);
  int notification_count = 0;
  ASSERT_EQ(first.GrowTo(30 * kMiB, 0, [] {}), kGranted);
  EXPECT_EQ(second.GrowTo(kMiB, kMiB, [&] { ++notification_count; }), kWait);
  EXPECT_EQ(small.GrowTo(16 * kMiB, 8 * kMiB, [] {}), kQueueFull);
  EXPECT_EQ(small.GrowTo(kMiB / 2, 0, [] {}), kGranted) << "a part is reserved for small calls";
  small.Release();
  EXPECT_EQ(notification_count, 0);
  first.Release();
  EXPECT_EQ(notification_count, 1);
  EXPECT_EQ(second.GrowTo(kMiB, 0, [] {}), kGranted);
  EXPECT_EQ(budget.leased(), kMiB);
  EXPECT_THAT(budget.CheckCapacity(30 * kMiB), Succeeds());
  EXPECT_THAT(budget.CheckCapacity(31 * kMiB), Fails(kResourceExhausted, "--memory-budget"));
}

// Checks the estimate against a real parse, and returns it as a multiple of the wire size.
double MeasureExpansion(const std::string& bytes) {
  const int size = static_cast<int>(bytes.size());
  google::protobuf::io::ArrayInputStream scanned(bytes.data(), size, 8192);
  const int64_t cost = EstimateParseMemory(scanned, size, *v1::BatchRequest::descriptor()).value();
  google::protobuf::Arena arena;
  auto* request = google::protobuf::Arena::Create<v1::BatchRequest>(&arena);
  google::protobuf::io::ArrayInputStream parsed(bytes.data(), size, 8192);
  EXPECT_TRUE(request->ParseFromZeroCopyStream(&parsed));
  EXPECT_GE(cost, request->SpaceUsedLong());
  EXPECT_LE(request->SpaceUsedLong(), kMaxParseExpansion * size);
  return static_cast<double>(cost) / size;
}

TEST(EstimateParseMemory, IsAnUpperBound) {
  const auto repeat_text = [](const std::string& before, const std::string& text,
                              const std::string& after) {
    std::string all = before;
    for (int i = 0; i < 33'000; ++i) all += text;
    return Parse<v1::BatchRequest>(all + after).SerializeAsString();
  };
  EXPECT_GT(MeasureExpansion(repeat_text("", "items {} ", "")), 30);
  EXPECT_GT(MeasureExpansion(repeat_text("", "items { tensor {} } ", "")), 60);
  EXPECT_GT(MeasureExpansion(repeat_text("items { tensor { ", "int64_val: 0 ", "} }")), 8);
  EXPECT_GT(MeasureExpansion(repeat_text("items { tensor { ", "string_val: '' ", "} }")), 16);
  EXPECT_GT(MeasureExpansion(repeat_text("items { ", "ops { tile {} } ", "}")), 16);
  EXPECT_LT(MeasureExpansion(repeat_text("items { tensor { ", "float_val: 1 ", "} }")), 5.1);
  EXPECT_LT(MeasureExpansion(repeat_text("items { tensor { tensor_content: '", "bytes", "' } }")),
            2.1);

  std::string unknown_fields;
  std::string unknown_groups;
  for (int i = 0; i < 33'000; ++i) {
    unknown_fields += "\x10\x01";
    unknown_groups += "\x13\x14";
  }
  EXPECT_GT(MeasureExpansion(unknown_fields), 8);
  EXPECT_GT(MeasureExpansion(unknown_groups), 8);
}

TEST(MachineMemory, UsesTheLowestLimitOfAllAncestorCgroups) {
  const TempDir root;
  const int64_t machine = GetMachineMemoryBytes(root.path());
  EXPECT_GT(machine, 300 * kMiB);
  for (const char* directory :
       {"proc/self", "sys/fs/cgroup/pod/container", "sys/fs/cgroup/memory"}) {
    std::filesystem::create_directories(root / directory);
  }
  root.Write("proc/self/cgroup", "0::/pod/container\n");
  root.Write("sys/fs/cgroup/pod/container/memory.max", "max\n");
  EXPECT_EQ(GetMachineMemoryBytes(root.path()), machine);
  root.Write("sys/fs/cgroup/pod/memory.max", "268435456\n");
  EXPECT_EQ(GetMachineMemoryBytes(root.path()), 256 * kMiB);

  root.Write("proc/self/cgroup", "4:cpu:/other\n9:memory:/docker/1234\n");
  root.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "134217728\n");
  EXPECT_EQ(GetMachineMemoryBytes(root.path()), 128 * kMiB);
}

}  // namespace
}  // namespace tilecast::test
