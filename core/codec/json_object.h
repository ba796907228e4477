// Splits a JSON object into members whose values stay text, so that numbers keep all their digits.

#ifndef TILECAST_CORE_CODEC_JSON_OBJECT_H_
#define TILECAST_CORE_CODEC_JSON_OBJECT_H_

#include <map>
#include <string_view>

#include "absl/status/status.h"

namespace tilecast {

struct JsonObject {
  std::string_view document;
  // Keys without their quotes, and values without surrounding whitespace. Both are substrings of
  // `document`, neither unescaped nor validated.
  std::map<std::string_view, std::string_view> members;
  // After a syntax error or a duplicate key, `members` has those that precede it.
  absl::Status status;
};

JsonObject SplitJsonObject(std::string_view document);

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_JSON_OBJECT_H_
