#include "core/kernels/strided_copy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "core/kernels/repeat.h"
#include "gtest/gtest.h"
#include "tests/kernels/samples.h"
#include "tests/support/random.h"

namespace tilecast::test {
namespace {

struct CopyCase {
  StridedLayout layout;
  int64_t element_size = 0;
  std::string input;
  std::vector<int64_t> sources;  // For each output element, its position in the input.
  std::string expected;
};

// Slices, reverses, permutes and repeats the dimensions of a random shape.
CopyCase MakeCopyCase(Random& random) {
  const bool permutes = !random.OneIn(3);
  const bool repeats = random.OneIn(3);
  Axes axes;
  int64_t offset = 0;
  int64_t input_count = 1;
  int64_t output_count = 1;
  for (int64_t rank = random.Between(0, 6); rank > 0; --rank) {
    const int64_t size = random.Of({1, 2, 2, 3, 3, 4, 5, 8, 17, 33, 70, 400});
    const int64_t times = repeats ? random.Of({1, 1, 2, 3, 21, 300}) : 1;
    if (std::max(input_count, output_count) * size * times > 30'000) continue;
    const int64_t begin = random.OneIn(5) ? random.Between(0, size - 1) : 0;
    Axis axis = {random.OneIn(5) ? random.Between(1, size - begin) : size - begin, input_count};
    offset += begin * axis.stride;
    if (random.OneIn(5)) {
      offset += (axis.size - 1) * axis.stride;
      axis.stride = -axis.stride;
    }
    const int64_t depth = permutes ? random.Between(0, std::ssize(axes)) : 0;
    axes.insert(axes.begin() + depth, {{times, 0}, axis});
    input_count *= size;
    output_count *= axis.size * times;
  }

  CopyCase c = {{offset, axes}, random.Of({1, 1, 2, 4, 8, 16})};
  c.input = random.Bytes(input_count * c.element_size);
  c.sources = {offset};
  for (const Axis& axis : axes) {
    for (const int64_t outer : std::exchange(c.sources, {})) {
      for (int64_t i = 0; i < axis.size; ++i) c.sources.push_back(outer + i * axis.stride);
    }
  }
  for (const int64_t source : c.sources)
    c.expected.append(c.input, source * c.element_size, c.element_size);
  return c;
}

// Copies random ranges, each between buffers of exactly their size, so that a sanitizer detects any
// access beyond them.
void CheckRanges(const CopyCase& c, Random random) {
  const int64_t size = c.element_size;
  const int64_t max_count = random.Of({50, 5000, 1'000'000, 1'000'000});
  for (int64_t begin = 0, end = 0; begin < c.layout.count(); begin = end) {
    end = c.layout.GetAlignedEnd(begin, random.Between(1, max_count));
    if (random.OneIn(2) && max_count < 1'000'000) end = random.Between(begin + 1, end);
    const auto [lowest, highest] =
        std::ranges::minmax(std::span(c.sources).subspan(begin, end - begin));
    const std::vector input(AsBytes(c.input) + lowest * size,
                            AsBytes(c.input) + (highest + 1) * size);
    std::vector<std::byte> output((end - begin) * size);
    CopyStrided(c.layout, {input.data(), size, lowest}, begin, end, output.data());
    ASSERT_TRUE(std::equal(output.begin(), output.end(), AsBytes(c.expected) + begin * size));
  }
}

void CheckSegments(const CopyCase& c, Random& random) {
  const int64_t min_window = c.layout.GetMinWindow(/*can_reread=*/false);
  const int64_t capacity = random.Of({1, 7, 100, min_window, 1'000'000});
  int64_t previous_input_end = 0;
  for (int64_t position = random.Between(0, c.layout.count() - 1); position < c.layout.count();) {
    const StridedLayout::Segment segment = c.layout.GetSegment(position, capacity);
    ASSERT_GT(segment.output_end, position);
    ASSERT_LE(segment.input_end - segment.input_begin, capacity);
    ASSERT_LE(segment.input_end * c.element_size, std::ssize(c.input));
    ASSERT_GE(segment.input_begin, capacity >= min_window ? previous_input_end : 0);
    for (; position < segment.output_end; ++position) {
      ASSERT_EQ(c.layout.MapPosition(position), c.sources[position]);
      ASSERT_TRUE(c.sources[position] >= segment.input_begin &&
                  c.sources[position] < segment.input_end);
    }
    previous_input_end = segment.input_end;
  }
}

TEST(CopyStrided, MatchesNestedLoopsInAnyRange) {
  for (uint64_t seed = 0; seed < 6000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const CopyCase c = MakeCopyCase(random);
    RunOnEveryTarget([&] { CheckRanges(c, random); });
  }
}

TEST(StridedLayout, SegmentsCoverTheirOutputAndAscend) {
  for (uint64_t seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const CopyCase c = MakeCopyCase(random);
    CheckSegments(c, random);
    EXPECT_TRUE(c.expected.starts_with(c.expected.substr(c.layout.GetPeriod() * c.element_size)));
  }
}

TEST(StridedLayout, NeedsOnlyTheWindowThatItsLoopsReturnTo) {
  const Shape shape = {1000, 3};
  EXPECT_EQ(StridedLayout::Broadcast(shape, shape), StridedLayout(3000));
  EXPECT_EQ(StridedLayout::Broadcast(shape, Shape{1000, 63}).GetMinWindow(false), 3);
  const auto repeated = StridedLayout::Broadcast(shape, Shape{2000, 3});
  EXPECT_EQ(repeated.GetMinWindow(false), 3000);
  EXPECT_EQ(repeated.GetMinWindow(true), 1);
  EXPECT_EQ(repeated.GetPeriod(), 3000);
  const StridedLayout channels_first(0, Axes{{16, 300}, {3, 1}, {100, 3}});
  EXPECT_EQ(channels_first.GetMinWindow(false), 300);
  const StridedLayout repeated_column(0, Axes{{1000, 0}, {10, 100}});
  EXPECT_EQ(repeated_column.GetMinWindow(true), 901);
}

// Enough rows for each of the ways to write them, in buffers that end where the rows do.
TEST(RepeatRows, TakesAnyLengthAtAnyAddress) {
  Random random(1);
  for (int64_t size = 1; size <= 130; ++size) {
    for (const int64_t times : {2, 3, 7, 21}) {
      const int64_t rows = random.Between(1024, 1200);
      const int64_t skew = random.Between(0, 40);
      const std::string input = random.Bytes(rows * size);
      const std::vector held(AsBytes(input), AsBytes(input) + input.size());
      std::string expected;
      for (int64_t i = 0; i < rows * times; ++i) expected.append(input, i / times * size, size);
      RunOnEveryTarget([&] {
        std::vector<std::byte> out(skew + expected.size());
        RepeatRows(held.data(), rows, size, times, &out[skew]);
        ASSERT_EQ(std::memcmp(&out[skew], expected.data(), expected.size()), 0)
            << size << " by " << times;
      });
    }
  }
}

}  // namespace
}  // namespace tilecast::test
