// Formatting of text and quantities for error messages, logs and tables.

#ifndef TILECAST_CORE_BASE_TEXT_H_
#define TILECAST_CORE_BASE_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace tilecast {

// Returns valid UTF-8 that is safe to display on one line. Control, bidirectional and invisible
// characters become \n, \r, \t, \x1b, \u202e or \U000e0041, each byte of invalid UTF-8 becomes
// \xff, and a backslash becomes two. Distinct inputs give distinct results.
std::string EscapeText(std::string_view text);

// Like EscapeText, but keeps backslashes. For a whole message, parts of which are already escaped.
std::string EscapeControlCharacters(std::string_view text);

// EscapeText in double quotes, truncated so that it fits a log line or a gRPC status.
std::string QuoteText(std::string_view text);

// The exact size, in the largest unit that divides it: "512 MiB", "1048577 bytes".
std::string FormatBytes(int64_t bytes);

// The size to four significant digits: "1.5 KiB", "12 bytes". Not for comparisons with a limit.
std::string FormatRoundedBytes(int64_t bytes);

// "1 element", "3 elements".
std::string FormatCount(int64_t count, std::string_view noun);

// `status`, with "`context`: " before its message if it is an error.
absl::Status AnnotateStatus(std::string_view context, const absl::Status& status);

}  // namespace tilecast

#endif  // TILECAST_CORE_BASE_TEXT_H_
