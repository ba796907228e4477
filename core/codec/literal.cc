#include "core/codec/literal.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"
#include "core/codec/json_object.h"
#include "core/codec/literal_syntax.h"
#include "core/codec/tensor_proto_reader.h"
#include "core/tensor/number.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/wrappers.pb.h"

namespace tilecast {
namespace {

bool IsBoolToken(std::string_view token) {
  return absl::EqualsIgnoreCase(token, "true") || absl::EqualsIgnoreCase(token, "false");
}

bool IsComplexToken(std::string_view token) { return absl::EndsWithIgnoreCase(token, "j"); }

std::string_view StripSign(std::string_view token) {
  return token.starts_with('-') || token.starts_with('+') ? token.substr(1) : token;
}

bool IsIntegerToken(std::string_view token) {
  return std::ranges::all_of(StripSign(token), absl::ascii_isdigit);
}

absl::StatusOr<ParsedNumber> ParseReal(std::string_view token) {
  if (IsBoolToken(token)) return ParsedNumber{absl::EqualsIgnoreCase(token, "true") ? 1.0L : 0.0L};
  const std::string_view digits = StripSign(token);
  if (digits.size() > 1 && digits[0] == '0' && absl::ascii_isdigit(digits[1])) {
    return MakeInputError(
        "has a leading zero; write numbers without it, and without commas in them");
  }
  if (digits == "...") return MakeInputError("stands for values that were left out in print");
  if (const std::optional<ParsedNumber> number = ParseNumber(token)) return *number;
  return MakeInputError("is not a number, true, false or a quoted string");
}

// The Store functions require `options.dtype`.
absl::Status StoreReal(std::string_view token, const LiteralOptions& options, std::byte* out) {
  const Dtype& dtype = *options.dtype;
  const Element element = GetRealElement(dtype.element);
  ABSL_ASSIGN_OR_RETURN(ParsedNumber number, ParseReal(token));
  if (std::isinf(number.value) && !Encode(element, number.value) &&
      options.role == (number.value < 0 ? LiteralRole::kMinimum : LiteralRole::kMaximum)) {
    number.value = std::clamp(number.value, GetMinValue(element), GetMaxValue(element));
  }
  if (!(number.is_exact || IsFloat(element)) || !WriteNumber(element, number.value, out)) {
    return MakeInputError("does not fit ", dtype.name, ", which holds ",
                          IsFloat(element) ? "" : "whole numbers from ",
                          FormatNumber(element, GetMinValue(element)), " to ",
                          FormatNumber(element, GetMaxValue(element)));
  }
  if (options.require_exact_integers && IsFloat(element) && IsIntegerToken(token) &&
      (!number.is_exact || number.value != ReadNumber(element, out))) {
    return MakeInputError("would lose digits as ", dtype.name);
  }
  return absl::OkStatus();
}

// REQUIRES: `out` is zeroed.
absl::Status StoreNumber(std::string_view token, const LiteralOptions& options, std::byte* out) {
  const Dtype& dtype = *options.dtype;
  if (token == R"("NaN")" || token == R"("Infinity")" || token == R"("-Infinity")") {
    token = token.substr(1, token.size() - 2);  // JSON has no other way to write these.
  }
  if (IsStringToken(token)) return MakeInputError("is a string, not ", dtype.name);
  if (!IsComplex(dtype.element) || !IsComplexToken(token)) return StoreReal(token, options, out);

  // The imaginary part starts at the last sign that is not an exponent's.
  token.remove_suffix(1);
  size_t split = token.find_last_of("+-");
  while (split != std::string_view::npos && split > 0 &&
         absl::ascii_tolower(token[split - 1]) == 'e') {
    split = token.find_last_of("+-", split - 1);
  }
  if (split == std::string_view::npos) split = 0;
  if (split > 0) ABSL_RETURN_IF_ERROR(StoreReal(token.substr(0, split), options, out));
  return StoreReal(token.substr(split), options, out + dtype.size() / 2);
}

absl::StatusOr<std::string> ParseBase64Object(std::string_view token) {
  const JsonObject object = SplitJsonObject(token);
  const auto member = object.members.find("b64");
  if (object.status.ok() && object.members.size() == 1 && member != object.members.end() &&
      member->second.starts_with('"')) {
    ABSL_ASSIGN_OR_RETURN(const std::string encoded, ParseStringToken(member->second));
    if (std::string bytes; absl::Base64Unescape(encoded, &bytes)) return bytes;
  }
  return MakeInputError(R"(is an object; expected {"b64": "BASE64"})");
}

// A \x escape has two digits in Python, but in C it takes all that follow: "\x1bf". This
// rewrites a following digit as a Unicode escape, which has a fixed length.
std::string DelimitHexEscapes(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const bool is_hex_escape = text.starts_with("\\x");
    const size_t size =
        std::min<size_t>(is_hex_escape ? 4 : 1 + (text[0] == '\\' ? 1 : 0), text.size());
    result += text.substr(0, size);
    text.remove_prefix(size);
    if (is_hex_escape && !text.empty() && absl::ascii_isxdigit(text[0])) {
      absl::StrAppend(&result, "\\u", absl::Hex(text[0], absl::kZeroPad4));
      text.remove_prefix(1);
    }
  }
  return result;
}

bool CanRepresent(Element element, std::string_view integer) {
  const absl::StatusOr<ParsedNumber> number = ParseReal(integer);
  return number.ok() && Encode(element, number->value).has_value();
}

tensorflow::DataType InferDtype(const std::vector<std::string_view>& tokens) {
  if (tokens.empty()) return tensorflow::DT_DOUBLE;
  const auto is_number = [](std::string_view token) { return ParseReal(token).ok(); };
  if (IsStringToken(tokens.front()) && std::ranges::none_of(tokens, is_number))
    return tensorflow::DT_STRING;
  if (std::ranges::all_of(tokens, IsBoolToken)) return tensorflow::DT_BOOL;
  if (std::ranges::any_of(tokens, IsComplexToken)) return tensorflow::DT_COMPLEX128;
  const auto is_integer = [](std::string_view token) {
    return IsIntegerToken(token) || IsBoolToken(token);
  };
  if (!std::ranges::all_of(tokens, is_integer)) return tensorflow::DT_DOUBLE;
  const auto needs_uint64 = [](std::string_view token) {
    return !CanRepresent(Element::kInt64, token) && CanRepresent(Element::kUint64, token);
  };
  return std::ranges::any_of(tokens, needs_uint64) ? tensorflow::DT_UINT64 : tensorflow::DT_INT64;
}

}  // namespace

absl::StatusOr<std::string> ParseStringToken(std::string_view token) {
  if (!IsStringToken(token)) return MakeInputError("is not in quotes; expected a string");
  if (token.starts_with('{')) return ParseBase64Object(token);
  // Only JSON's parser combines surrogate pairs.
  if (google::protobuf::StringValue json;
      token.starts_with('"') && google::protobuf::json::JsonStringToMessage(token, &json).ok()) {
    return json.value();
  }
  absl::ConsumePrefix(&token, "b");
  std::string text;
  std::string error;
  if (absl::CUnescape(DelimitHexEscapes(token.substr(1, token.size() - 2)), &text, &error))
    return text;
  return MakeInputError("has an invalid escape: ", error);
}

absl::StatusOr<tensorflow::TensorProto> ParseLiteral(std::string_view text,
                                                     const LiteralOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const LiteralSyntax syntax, SplitLiteral(text, text));
  return ParseLiteral(syntax, options);
}

absl::StatusOr<tensorflow::TensorProto> ParseLiteral(const LiteralSyntax& syntax,
                                                     const LiteralOptions& options) {
  if (!options.dtype) {
    ABSL_ASSIGN_OR_RETURN(const Dtype* inferred, LookUpDtype(InferDtype(syntax.tokens)));
    return ParseLiteral(syntax, {inferred, /*require_exact_integers=*/true, options.role});
  }
  const Dtype& dtype = *options.dtype;
  tensorflow::TensorProto tensor = MakeTensorHeader(dtype, syntax.shape);
  std::string content;
  const auto store = [&](std::string_view token) -> absl::Status {
    if (dtype.is_string()) {
      ABSL_ASSIGN_OR_RETURN(*tensor.add_string_val(), ParseStringToken(token));
      return absl::OkStatus();
    }
    content.append(dtype.size(), '\0');
    return StoreNumber(token, options,
                       reinterpret_cast<std::byte*>(&content[content.size() - dtype.size()]));
  };
  for (const std::string_view token : syntax.tokens) {
    if (const absl::Status status = store(token); !status.ok()) {
      return MakeInputError(FormatLocation(syntax.document, token), ": ",
                            IsStringToken(token) ? "this" : QuoteText(token), " ",
                            status.message());
    }
  }
  tensor.set_tensor_content(absl::Cord(std::move(content)));
  return tensor;
}

}  // namespace tilecast
