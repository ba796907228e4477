#include "core/engine/operand_broadcaster.h"

#include <cstdint>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/model.h"
#include "tests/support/random.h"

namespace tilecast::test {
namespace {

void CheckRandomRange(Random& random) {
  const int64_t entry_size = random.Of({1, 8});
  Shape shape;
  Shape operand_shape;
  std::vector<int64_t> multiples;
  int64_t count = 1;
  int64_t entry_count = 1;
  for (int64_t rank = random.Between(0, 4); rank > 0; --rank) {
    const int64_t size = random.Of({1, 2, 3, 17, 300, 2500});
    if (count * size > 60'000) continue;
    shape.push_back(size);
    operand_shape.push_back(random.OneIn(2) ? size : 1);
    multiples.push_back(size / operand_shape.back());
    count *= size;
    entry_count *= operand_shape.back();
  }
  const std::string bytes = random.Bytes(2 * entry_count * entry_size);
  const auto* first = reinterpret_cast<const std::byte*>(bytes.data());
  const OperandArrays arrays = {first, first + entry_count * entry_size};
  const std::vector<int64_t> sources = model::ListTileSources(operand_shape, multiples);

  OperandBroadcaster broadcaster(arrays, entry_size,
                                 StridedLayout::Broadcast(operand_shape, shape));
  int64_t position = random.Between(0, count - 1);
  for (const int64_t end = random.Between(position + 1, count); position < end;) {
    const OperandRun run = broadcaster.GetRun(position, end - position);
    ASSERT_GT(run.count, 0);
    ASSERT_LE(run.count, end - position);
    for (int64_t i = 0; i < run.count; ++i, ++position) {
      const OperandArrays entries = broadcaster.GetEntries(run, i);
      ASSERT_EQ(*entries[0], arrays[0][sources[position] * entry_size]);
      ASSERT_EQ(*entries[1], arrays[1][sources[position] * entry_size]);
    }
  }
}

TEST(OperandBroadcaster, GivesEachElementItsOwnOperands) {
  for (uint64_t seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    CheckRandomRange(random);
  }
}

}  // namespace
}  // namespace tilecast::test
