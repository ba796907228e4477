#include "core/codec/json_object.h"

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"
#include "core/codec/literal_syntax.h"

namespace tilecast {
namespace {

absl::Status SplitMembers(JsonObject& object) {
  std::string_view remaining = object.document;
  const auto consume = [&](std::string_view delimiter) {
    remaining = absl::StripLeadingAsciiWhitespace(remaining);
    return absl::ConsumePrefix(&remaining, delimiter);
  };
  const auto make_error = [&](const auto&... cause) {
    return MakeInputError(FormatLocation(object.document, remaining), ": ", cause...);
  };

  if (!consume("{")) return make_error("expected a JSON object");
  while (!consume("}")) {
    if (!consume("\"")) return make_error("expected a key in double quotes");
    const std::string_view key = remaining.substr(0, remaining.find('"'));
    remaining.remove_prefix(key.size());
    if (!consume("\"") || !consume(":")) return make_error("expected a colon after the key");
    const std::optional<size_t> size = FindTopLevelDelimiter(remaining, ",}");
    if (!size)
      return make_error("a closing quote, bracket or brace is missing after ", QuoteText(key));
    if (!object.members.emplace(key, absl::StripAsciiWhitespace(remaining.substr(0, *size)))
             .second) {
      return make_error("duplicate key ", QuoteText(key));
    }
    remaining.remove_prefix(*size);
    consume(",");
  }
  remaining = absl::StripLeadingAsciiWhitespace(remaining);
  return remaining.empty() ? absl::OkStatus() : make_error("more text follows the closing brace");
}

}  // namespace

JsonObject SplitJsonObject(std::string_view document) {
  JsonObject object{.document = document};
  object.status = SplitMembers(object);
  return object;
}

}  // namespace tilecast
