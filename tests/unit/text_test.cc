#include "core/base/text.h"

#include <set>
#include <string>
#include <string_view>

#include "core/base/limit.h"
#include "gtest/gtest.h"

namespace tilecast::test {
namespace {

using std::string_view_literals::operator""sv;

TEST(EscapeText, KeepsPrintableCharacters) {
  constexpr std::string_view kText = "observation/größe:0 'a' \"b\" 観測 שלום 🙂";
  EXPECT_EQ(EscapeText(kText), kText);
}

TEST(EscapeText, EscapesControlBidirectionalAndInvisibleCharacters) {
  EXPECT_EQ(EscapeText("\0\x1b[2J\n\r\t\x7f\\"sv), R"(\x00\x1b[2J\n\r\t\x7f\\)");
  EXPECT_EQ(EscapeText("\u0085\u009b\u2028\u2029"), R"(\u0085\u009b\u2028\u2029)");
  // NOLINTNEXTLINE(misc-misleading-bidirectional): the input under test.
  EXPECT_EQ(EscapeText("\u061c\u200f\u202e\u202c\u2066\u2069"),
            R"(\u061c\u200f\u202e\u202c\u2066\u2069)");
  EXPECT_EQ(EscapeText("\u200b\u2060\ufeff\U000e0041"), R"(\u200b\u2060\ufeff\U000e0041)");
}

TEST(EscapeText, EscapesEachByteOfInvalidUtf8) {
  EXPECT_EQ(EscapeText("\x85\xff"), R"(\x85\xff)");
  EXPECT_EQ(EscapeText("\xc0\x8a"), R"(\xc0\x8a)") << "overlong";
  EXPECT_EQ(EscapeText("\xed\xa0\x80"), R"(\xed\xa0\x80)") << "surrogate";
  EXPECT_EQ(EscapeText("\xf4\x90\x80\x80"), R"(\xf4\x90\x80\x80)") << "above U+10FFFF";
  EXPECT_EQ(EscapeText("\xe2\x80z\xe2"), R"(\xe2\x80z\xe2)") << "truncated";
}

TEST(EscapeText, IsInjective) {
  constexpr std::string_view kAlphabet = "\\nx85\n\xc2\x85";
  std::set<std::string> inputs = {""};
  for (int length = 0; length < 5; ++length) {
    for (const std::string& prefix : std::set(inputs)) {
      for (const char byte : kAlphabet) inputs.insert(prefix + byte);
    }
  }
  std::set<std::string> results;
  for (const std::string& input : inputs) {
    const std::string escaped = EscapeText(input);
    ASSERT_EQ(EscapeControlCharacters(escaped), escaped);
    results.insert(escaped);
  }
  EXPECT_EQ(results.size(), inputs.size());
}

TEST(QuoteText, EscapesQuotesAndTruncatesAtACharacterBoundary) {
  EXPECT_EQ(QuoteText("a\"b\\\u2028"), R"("a\"b\\\u2028")");
  const std::string prefix(159, 'a');
  EXPECT_EQ(QuoteText(prefix + "ö"), "\"" + prefix + "...\"");
  EXPECT_EQ(EscapeText(prefix + "ö"), prefix + "ö");
}

TEST(FormatBytes, IsExact) {
  EXPECT_EQ(FormatBytes(0), "0 bytes");
  EXPECT_EQ(FormatBytes(1), "1 byte");
  EXPECT_EQ(FormatBytes(1536), "1536 bytes");
  EXPECT_EQ(FormatBytes(1536 * kMiB), "1536 MiB");
  EXPECT_EQ(FormatBytes(int64_t{1} << 62), "4 EiB");
  EXPECT_EQ(FormatRoundedBytes(1536), "1.5 KiB");
}

TEST(Limit, ReportsExactFigures) {
  const Limit limit = {"--max-size", "the size", Limit::Unit::kBytes, kMiB};
  EXPECT_EQ(limit.Check(kMiB), absl::OkStatus());
  EXPECT_EQ(limit.Check(kMiB + 1),
            absl::ResourceExhaustedError(
                "the size is 1048577 bytes, above the limit of 1 MiB (--max-size)"));
}

}  // namespace
}  // namespace tilecast::test
