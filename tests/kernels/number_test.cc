#include "core/tensor/number.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <format>
#include <random>
#include <string>

#include "gtest/gtest.h"
#include "tests/kernels/samples.h"
#include "tests/support/model.h"

namespace tilecast::test {
namespace {

TEST(Number, ReadsAndPrintsValuesExactly) {
  for (const Element element : ListNumericElements()) {
    if (IsComplex(element) || element == Element::kBool) continue;
    const std::string samples = MakeSampleValues(element);
    const int64_t stride = GetElementSize(element) * (GetElementSize(element) == 1 ? 1 : 13);
    for (int64_t i = 0; i < std::ssize(samples); i += stride) {
      const Number value = ReadNumber(element, AsBytes(samples) + i);
      ASSERT_TRUE(model::IsSameValue(value, model::DecodeValue(element, &samples[i])));
      const std::string text = FormatNumber(element, value);
      ASSERT_EQ(Encode(element, std::strtold(text.c_str(), nullptr)), Encode(element, value))
          << text;
    }
  }
}

TEST(Number, RoundsToFloatsAsACastDoes) {
  const std::string doubles = MakeSampleValues(Element::kDouble);
  for (const Element to : ListNumericElements()) {
    if (!IsFloat(to)) continue;
    for (size_t i = 0; i < doubles.size(); i += sizeof(double)) {
      const model::Value value = model::DecodeValue(Element::kDouble, &doubles[i]);
      const std::optional<model::Value> expected = model::Cast({Element::kDouble, to}, value);
      const std::optional<uint64_t> code = Encode(to, value.real());
      ASSERT_EQ(code.has_value(), expected.has_value()) << value;
      if (code && expected)
        ASSERT_TRUE(model::IsSameValue(model::DecodeValue(to, &*code), *expected)) << value;
    }
  }
}

// Digits a little above or below the midpoint of two floats, too close for Number to tell.
TEST(Number, RoundsDigitsOnceNearEveryTie) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): reproducible.
  for (const Element element : ListNumericElements()) {
    if (!IsFloat(element)) continue;
    const FloatFormat& format = GetElementInfo(element).format;
    for (int i = 0; i < 200; ++i) {
      const uint64_t code = random() % format.max_finite();
      const Number tie = (Decode(element, code) + Decode(element, code + 1)) / 2;
      const std::string exact = std::format("{:.1100f}", tie);
      std::string below = exact;
      const size_t last_digit = below.find_last_not_of("0.");
      --below[last_digit];
      std::replace(below.begin() + last_digit + 1, below.end(), '0', '9');

      const auto encode = [&](const std::string& text) {
        return Encode(element, ParseNumber(text).value().value);
      };
      ASSERT_EQ(encode(below), code) << below;
      ASSERT_EQ(encode(exact), code + code % 2) << exact;
      ASSERT_EQ(encode(exact + "1"), code + 1) << exact;
      ASSERT_EQ(encode("-" + exact + "1"), (code + 1) | format.sign_bit()) << exact;
    }
  }
}

TEST(Number, FormatsShortestRoundTripText) {
  EXPECT_EQ(FormatNumber(Element::kFloat, 0.1F), "0.1");
  EXPECT_EQ(FormatNumber(Element::kHalf, 65504), "65504");
  EXPECT_EQ(FormatNumber(Element::kDouble, 1e300), "1e+300");
  EXPECT_EQ(FormatNumber(Element::kDouble, -HUGE_VAL), "-inf");
  EXPECT_EQ(FormatNumber(Element::kUint64, GetMaxValue(Element::kUint64)), "18446744073709551615");
  EXPECT_EQ(FormatElement(Element::kComplex64,
                          AsBytes(model::EncodeValue(Element::kComplex64, {1.5, -2}))),
            "1.5-2j");
}

TEST(Number, RejectsValuesOutsideIntegerDomain) {
  for (const Number value : {0.5L, -1.0L, 256.0L, HUGE_VALL, std::nanl("")}) {
    EXPECT_EQ(Encode(Element::kUint8, value), std::nullopt) << value;
  }
}

}  // namespace
}  // namespace tilecast::test
