#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace tilecast {
namespace {

constexpr std::array kByteUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

// Inclusive ranges: Unicode's controls, line and paragraph separators, interlinear annotations and
// default-ignorable code points. The last include all bidirectional and zero-width characters.
constexpr auto kEscapedRanges = std::to_array<std::pair<uint32_t, uint32_t>>({
    {0x0000, 0x001f}, {0x007f, 0x009f},   {0x00ad, 0x00ad},   {0x034f, 0x034f},   {0x061c, 0x061c},
    {0x115f, 0x1160}, {0x17b4, 0x17b5},   {0x180b, 0x180f},   {0x200b, 0x200f},   {0x2028, 0x202e},
    {0x2060, 0x206f}, {0x3164, 0x3164},   {0xfe00, 0xfe0f},   {0xfeff, 0xfeff},   {0xffa0, 0xffa0},
    {0xfff0, 0xfffb}, {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0000, 0xe0fff},
});

bool NeedsEscape(uint32_t code_point) {
  const auto* range = std::ranges::lower_bound(kEscapedRanges, code_point, {},
                                               &std::pair<uint32_t, uint32_t>::second);
  return range != kEscapedRanges.end() && code_point >= range->first;
}

bool IsContinuationByte(char byte) { return (byte & 0xc0) == 0x80; }

struct Utf8Character {
  uint32_t code_point;
  size_t byte_count;
};

// The first character of non-empty `text`, or nullopt if its encoding is invalid.
std::optional<Utf8Character> DecodeUtf8(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text.front());
  const size_t byte_count = std::countl_one(lead);
  if (byte_count == 0) return Utf8Character{lead, 1};
  if (byte_count == 1 || byte_count > 4 || byte_count > text.size()) return std::nullopt;
  uint32_t code_point = lead & (0x7fU >> byte_count);
  for (const char byte : text.substr(1, byte_count - 1)) {
    if (!IsContinuationByte(byte)) return std::nullopt;
    code_point = (code_point << 6) | (byte & 0x3f);
  }
  constexpr std::array<uint32_t, 3> kMinCodePoints = {0x80, 0x800, 0x10000};
  const bool is_overlong = code_point < kMinCodePoints[byte_count - 2];
  const bool is_surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
  if (is_overlong || is_surrogate || code_point > 0x10ffff) return std::nullopt;
  return Utf8Character{code_point, byte_count};
}

std::string FormatEscapeSequence(uint32_t code_point) {
  if (code_point == '\n') return "\\n";
  if (code_point == '\r') return "\\r";
  if (code_point == '\t') return "\\t";
  if (code_point < 0x80) return absl::StrFormat("\\x%02x", code_point);
  if (code_point < 0x10000) return absl::StrFormat("\\u%04x", code_point);
  return absl::StrFormat("\\U%08x", code_point);
}

}  // namespace

std::string EscapeControlCharacters(std::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  while (!text.empty()) {
    const std::optional<Utf8Character> character = DecodeUtf8(text);
    if (!character) {
      absl::StrAppendFormat(&escaped, "\\x%02x", static_cast<uint8_t>(text.front()));
    } else if (NeedsEscape(character->code_point)) {
      escaped += FormatEscapeSequence(character->code_point);
    } else {
      escaped += text.substr(0, character->byte_count);
    }
    text.remove_prefix(character ? character->byte_count : 1);
  }
  return escaped;
}

std::string EscapeText(std::string_view text) {
  return EscapeControlCharacters(absl::StrReplaceAll(text, {{"\\", "\\\\"}}));
}

std::string QuoteText(std::string_view text) {
  constexpr size_t kMaxQuotedBytes = 160;
  size_t size = std::min(text.size(), kMaxQuotedBytes);
  // Truncate at a character boundary, which in valid UTF-8 is at most three bytes back.
  while (size < text.size() && size > kMaxQuotedBytes - 3 && IsContinuationByte(text[size])) --size;
  return absl::StrCat("\"", absl::StrReplaceAll(EscapeText(text.substr(0, size)), {{"\"", "\\\""}}),
                      size < text.size() ? "...\"" : "\"");
}

std::string FormatBytes(int64_t bytes) {
  const int power = bytes > 0 ? std::countr_zero(static_cast<uint64_t>(bytes)) / 10 : 0;
  if (power == 0) return FormatCount(bytes, "byte");
  return absl::StrCat(bytes >> (10 * power), " ", kByteUnits[power - 1]);
}

std::string FormatRoundedBytes(int64_t bytes) {
  if (bytes < 1024) return FormatCount(bytes, "byte");
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return absl::StrFormat("%.4g %s", amount, kByteUnits[unit]);
}

std::string FormatCount(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

absl::Status AnnotateStatus(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  absl::Status result(status.code(), absl::StrCat(context, ": ", status.message()));
  status.ForEachPayload(
      [&](std::string_view url, const absl::Cord& payload) { result.SetPayload(url, payload); });
  return result;
}

}  // namespace tilecast
