// Splits a literal such as [[1, 2], [3, 4]] into its shape and its tokens.

#ifndef TILECAST_CORE_CODEC_LITERAL_SYNTAX_H_
#define TILECAST_CORE_CODEC_LITERAL_SYNTAX_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor/shape.h"

namespace tilecast {

struct LiteralSyntax {
  std::string_view document;  // The text that contains the literal, for error locations.
  Shape shape;
  std::vector<std::string_view> tokens;  // One per element. Strings keep their quotes.
};

// Accepts lists as JSON and Python write them, and as NumPy prints them, without commas.
// REQUIRES: `literal` is a substring of `document`.
absl::StatusOr<LiteralSyntax> SplitLiteral(std::string_view literal, std::string_view document);

// Whether `token` starts with a quote, b and a quote, or the brace of {"b64": "..."}.
bool IsStringToken(std::string_view token);

// The index of the first of `delimiters` that is outside all quotes and brackets.
std::optional<size_t> FindTopLevelDelimiter(std::string_view text, std::string_view delimiters);

// "line 2, column 7". REQUIRES: `part` is a substring of `document`.
std::string FormatLocation(std::string_view document, std::string_view part);

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_LITERAL_SYNTAX_H_
