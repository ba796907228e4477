#include "core/kernels/clip.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/kernels/samples.h"
#include "tests/support/model.h"
#include "tests/support/random.h"

namespace tilecast::test {
namespace {

void CheckClip(Element element, bool is_uniform, Random& random) {
  const int64_t size = GetElementSize(element);
  const std::string samples = MakeSampleValues(element);
  const auto decode = [&](const void* data) { return model::DecodeValue(element, data).real(); };
  const auto pick_sample = [&] {
    return &samples[random.Between(0, std::ssize(samples) / size - 1) * size];
  };
  const auto pick_bound = [&] {
    model::Real bound = decode(pick_sample());
    while (std::isnan(bound)) bound = decode(pick_sample());
    return bound;
  };

  const int64_t count = random.Between(2100, 2200);
  std::string values;
  std::string minimums;
  std::string maximums;
  std::vector<model::Real> expected;
  std::pair<model::Real, model::Real> range;
  for (int64_t i = 0; i < count; ++i) {
    if (i == 0 || !is_uniform) {
      range = std::minmax({pick_bound(), pick_bound()});
      minimums += model::EncodeValue(GetComparisonElement(element), range.first);
      maximums += model::EncodeValue(GetComparisonElement(element), range.second);
    }
    const char* value = pick_sample();
    values.append(value, size);
    expected.push_back(std::clamp(decode(value), range.first, range.second));
  }
  RunOnEveryTarget([&] {
    std::vector<std::byte> results(values.size());
    ClipToBounds(element, AsBytes(values), count,
                 {AsBytes(minimums), AsBytes(maximums), is_uniform}, results.data());
    for (int64_t i = 0; i < count; ++i) {
      ASSERT_TRUE(model::IsSameValue(decode(&results[i * size]), expected[i])) << "at " << i;
    }
  });
}

TEST(ClipToBounds, ClampsEveryRealElementAndKeepsNan) {
  Random random(1);
  for (const Element element : ListNumericElements()) {
    if (IsComplex(element)) continue;
    SCOPED_TRACE(static_cast<int>(element));
    CheckClip(element, /*is_uniform=*/true, random);
    CheckClip(element, /*is_uniform=*/false, random);
  }
}

}  // namespace
}  // namespace tilecast::test
