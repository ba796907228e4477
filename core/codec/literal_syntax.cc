#include "core/codec/literal_syntax.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"

namespace tilecast {
namespace {

// The index of the quote that closes the one at `open_index`.
std::optional<size_t> FindClosingQuote(std::string_view text, size_t open_index) {
  for (size_t i = open_index + 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == text[open_index]) return i;
  }
  return std::nullopt;
}

class LiteralSplitter {
 public:
  LiteralSplitter(std::string_view literal, std::string_view document)
      : syntax_{.document = document}, remaining_(literal) {}

  absl::StatusOr<LiteralSyntax> Split() && {
    ABSL_ASSIGN_OR_RETURN(syntax_.shape, ParseValue(0));
    SkipWhitespace();
    if (remaining_.empty()) return std::move(syntax_);
    if (!syntax_.shape.empty()) return MakeSyntaxError("more text follows the closing bracket");
    return MakeSyntaxError("more text follows ", QuoteText(syntax_.tokens.front()),
                           ", but a literal is one value or one list, such as [1, 2]");
  }

 private:
  absl::Status MakeSyntaxError(const auto&... cause) const {
    return MakeInputError(FormatLocation(syntax_.document, remaining_), ": ", cause...);
  }

  void SkipWhitespace() { remaining_ = absl::StripLeadingAsciiWhitespace(remaining_); }

  bool Consume(std::string_view delimiter) {
    SkipWhitespace();
    return absl::ConsumePrefix(&remaining_, delimiter);
  }

  absl::StatusOr<Shape> ParseValue(int depth) {
    if (depth > kMaxRank)
      return MakeSyntaxError("lists nest deeper than the highest rank, ", kMaxRank);
    if (Consume("[")) return ParseList("]", depth);
    if (Consume("(")) return ParseList(")", depth);
    ABSL_ASSIGN_OR_RETURN(const size_t length, GetTokenLength());
    syntax_.tokens.push_back(remaining_.substr(0, length));
    remaining_.remove_prefix(length);
    return absl::StatusOr<Shape>(std::in_place);  // A scalar.
  }

  absl::StatusOr<size_t> GetTokenLength() const {
    if (remaining_.empty())
      return MakeSyntaxError("expected a value or a closing bracket, but the text ends");
    if (remaining_.starts_with('#') || remaining_.starts_with("//")) {
      return MakeSyntaxError("comments are not allowed in literals or JSON");
    }
    if (!IsStringToken(remaining_)) {
      const size_t length = std::min(remaining_.find_first_of("[](), \t\r\n"), remaining_.size());
      if (length == 0)
        return MakeSyntaxError("expected a value before ", QuoteText(remaining_.substr(0, 1)));
      return length;
    }
    if (remaining_.starts_with('{')) {
      if (const auto close = FindTopLevelDelimiter(remaining_.substr(1), "}")) return *close + 2;
      return MakeSyntaxError("this object has no closing brace");
    }
    if (const auto close = FindClosingQuote(remaining_, remaining_.find_first_of("\"'"))) {
      return *close + 1;
    }
    return MakeSyntaxError("this string has no closing quote");
  }

  absl::StatusOr<Shape> ParseList(std::string_view close, int depth) {
    Shape shape;  // Of an item.
    int64_t item_count = 0;
    std::optional<bool> uses_commas;
    bool after_comma = false;
    for (; !Consume(close); ++item_count) {
      const std::string_view start = remaining_;
      ABSL_ASSIGN_OR_RETURN(const Shape item, ParseValue(depth + 1));
      if (item_count > 0) {
        // "[1,5 2,5]" may have decimal uses_commas, and "[1 +2j]" may be one number.
        const bool complex = item.empty() && absl::EndsWithIgnoreCase(syntax_.tokens.back(), "j");
        if (uses_commas.value_or(after_comma) != after_comma || (complex && !after_comma)) {
          return MakeInputError(FormatLocation(syntax_.document, start),
                                ": put a comma between every two items");
        }
        uses_commas = after_comma;
        if (item != shape) {
          return MakeInputError(FormatLocation(syntax_.document, start), ": this item has shape ",
                                FormatDims(item), ", but those before it have ", FormatDims(shape));
        }
      }
      shape = item;
      after_comma = Consume(",");
    }
    const bool is_grouping = close == ")" && item_count == 1 && !after_comma;  // As in "(1+2j)".
    if (!is_grouping) shape.insert(shape.begin(), item_count);
    return shape;
  }

  LiteralSyntax syntax_;
  std::string_view remaining_;
};

}  // namespace

absl::StatusOr<LiteralSyntax> SplitLiteral(std::string_view literal, std::string_view document) {
  return LiteralSplitter(literal, document).Split();
}

bool IsStringToken(std::string_view token) {
  if (token.starts_with('{')) return true;
  absl::ConsumePrefix(&token, "b");
  return token.starts_with('"') || token.starts_with('\'');
}

std::optional<size_t> FindTopLevelDelimiter(std::string_view text, std::string_view delimiters) {
  int64_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char character = text[i];
    if (depth == 0 && delimiters.contains(character)) return i;
    if (character == '[' || character == '(' || character == '{') ++depth;
    if (character == ']' || character == ')' || character == '}') --depth;
    if (character == '"' || character == '\'') i = FindClosingQuote(text, i).value_or(text.size());
  }
  return std::nullopt;
}

std::string FormatLocation(std::string_view document, std::string_view part) {
  const std::string_view before = document.substr(0, part.data() - document.data());
  return absl::StrCat("line ", std::ranges::count(before, '\n') + 1, ", column ",
                      before.size() - (before.rfind('\n') + 1) + 1);
}

}  // namespace tilecast
