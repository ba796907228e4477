#include "core/kernels/bounds.h"

#include <cmath>
#include <string>

#include "gtest/gtest.h"
#include "tests/kernels/samples.h"
#include "tests/support/model.h"
#include "tests/support/random.h"

namespace tilecast::test {
namespace {

void CheckRandomBounds(Element element, const std::string& samples, Random& random) {
  const int64_t size = GetElementSize(element);
  const auto sample = [&] {
    return samples.substr(size * random.Between(0, std::ssize(samples) / size - 1), size);
  };
  const auto number = [&](const std::string& bytes) {
    return model::DecodeValue(element, bytes.data()).real();
  };
  const auto bound = [&] {
    std::string bytes = sample();
    while (std::isnan(number(bytes))) bytes = sample();
    return bytes;
  };
  const int64_t rarity = random.Of({2, 100});
  const int64_t count = random.Of({0, 1, 7, 64, 131, 1100, 8300});
  const bool uniform = random.OneIn(2);
  // A leading byte leaves each array unaligned.
  std::string values = "<";
  std::string minimum = "<";
  std::string maximum = "<";
  std::string low;
  std::string high;
  int64_t outside = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (i == 0 || !uniform) {
      low = bound();
      high = bound();
      if (number(low) > number(high)) low.swap(high);
      minimum += model::EncodeValue(GetComparisonElement(element), number(low));
      maximum += model::EncodeValue(GetComparisonElement(element), number(high));
    }
    const std::string value = random.OneIn(rarity) ? sample() : random.From(std::array{low, high});
    values += value;
    outside += number(value) >= number(low) && number(value) <= number(high) ? 0 : 1;
  }
  RunOnEveryTarget([&] {
    EXPECT_EQ(CountOutside(element, AsBytes(values) + 1, count,
                           {AsBytes(minimum) + 1, AsBytes(maximum) + 1, uniform}),
              outside);
  });
}

TEST(Bounds, CountMatchesTheModel) {
  Random random(1);
  for (const Element element : ListNumericElements()) {
    if (IsComplex(element)) continue;
    SCOPED_TRACE(static_cast<int>(element));
    const std::string samples = MakeSampleValues(element);
    for (int round = 0; round < 40; ++round) CheckRandomBounds(element, samples, random);
  }
}

TEST(Bounds, TreatsNegativeZeroAsZero) {
  for (const Element element : {Element::kHalf, Element::kBfloat16, Element::kFloat}) {
    const std::string zeros = model::EncodeValue(element, 0.0) + model::EncodeValue(element, -0.0);
    for (const std::byte* bound : {AsBytes(zeros), AsBytes(zeros) + GetElementSize(element)}) {
      EXPECT_EQ(CountOutside(element, AsBytes(zeros), 2, {bound, bound, true}), 0);
    }
  }
}

}  // namespace
}  // namespace tilecast::test
