#include "core/kernels/arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/kernels/samples.h"
#include "tests/support/model.h"
#include "tests/support/random.h"

namespace tilecast::test {
namespace {

// `count` of the sample values of `element` that are valid operands.
std::string PickOperands(Element element, const std::string& samples, int64_t count,
                         Random& random) {
  const int64_t size = GetElementSize(element);
  std::string operands;
  while (std::ssize(operands) < count * size) {
    const std::string bytes =
        samples.substr(random.Between(0, std::ssize(samples) / size - 1) * size, size);
    const model::Real value = model::DecodeValue(element, bytes.data()).real();
    if (std::isfinite(value) && value != 0) operands += bytes;
  }
  return operands;
}

void CheckArithmetic(Arithmetic arithmetic, Element element, const std::string& values,
                     const std::string& operands) {
  const int64_t size = GetElementSize(element);
  const int64_t count = std::ssize(values) / size;
  const bool is_uniform = std::ssize(operands) == size;
  std::vector<std::optional<model::Value>> expected;
  expected.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    expected.push_back(
        model::Compute(arithmetic, element, model::DecodeValue(element, &values[i * size]).real(),
                       model::DecodeValue(element, &operands[is_uniform ? 0 : i * size]).real()));
  }
  RunOnEveryTarget([&] {
    std::vector<std::byte> results(values.size());
    const ArithmeticTerm term = {arithmetic, AsBytes(operands), is_uniform};
    EXPECT_EQ(RunArithmetic({element, {&term, 1}}, AsBytes(values), count, results.data()),
              std::ranges::count(expected, std::optional<model::Value>()));
    for (int64_t i = 0; i < count; ++i) {
      if (!expected[i]) continue;
      ASSERT_TRUE(model::IsSameValue(model::DecodeValue(element, &results[i * size]), *expected[i]))
          << "at " << i;
    }
  });
}

TEST(Arithmetic, RoundsOnceAndCountsOverflows) {
  using enum Arithmetic;
  Random random(1);
  for (const Element element :
       {Element::kHalf, Element::kBfloat16, Element::kFloat, Element::kDouble}) {
    const int64_t size = GetElementSize(element);
    const std::string samples = MakeSampleValues(element);
    for (const Arithmetic arithmetic : {kAdd, kSubtract, kMultiply, kDivide}) {
      SCOPED_TRACE(testing::Message() << "element " << static_cast<int>(element) << ", arithmetic "
                                      << static_cast<int>(arithmetic));
      // Dropping the first values varies the length of the remainder after the last vector.
      const std::string values = samples.substr(random.Between(0, 16) * size);
      CheckArithmetic(arithmetic, element, values, PickOperands(element, samples, 1, random));
      CheckArithmetic(arithmetic, element, values,
                      PickOperands(element, samples, std::ssize(values) / size, random));
    }
  }
}

// The engine's property tests cover longer chains.
TEST(Arithmetic, TakesAnyCountOfUint8Values) {
  const std::array<float, 3> operands = {255, 0.485F, 0.229F};
  const auto* bytes = reinterpret_cast<const std::byte*>(operands.data());
  const std::array<ArithmeticTerm, 3> terms = {{{Arithmetic::kDivide, bytes, true},
                                                {Arithmetic::kSubtract, bytes + 4, true},
                                                {Arithmetic::kDivide, bytes + 8, true}}};
  Random random(1);
  for (int64_t count = 1; count < 300; ++count) {
    const std::string text = random.Bytes(count);
    const std::vector values(AsBytes(text), AsBytes(text) + count);
    std::vector<float> expected;
    expected.reserve(count);
    for (const std::byte value : values) {
      expected.push_back(
          (static_cast<float>(std::to_integer<int>(value)) / operands[0] - operands[1]) /
          operands[2]);
    }
    RunOnEveryTarget([&] {
      std::vector<float> results(count);
      EXPECT_EQ(RunArithmetic({Element::kFloat, terms, /*reads_uint8=*/true}, values.data(), count,
                              reinterpret_cast<std::byte*>(results.data())),
                0);
      EXPECT_EQ(results, expected);
    });
  }
}

}  // namespace
}  // namespace tilecast::test
