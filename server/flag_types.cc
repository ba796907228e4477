#include "server/flag_types.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"

namespace tilecast {
namespace {

// "256MiB", "1.5G" or Kubernetes' "512Mi", all in powers of 1024.
std::optional<int64_t> ParseSize(std::string_view text) {
  const std::string lower = absl::AsciiStrToLower(text);
  std::string_view number = absl::StripSuffix(absl::StripSuffix(lower, "b"), "i");
  double unit = 1;
  if (const size_t power = std::string_view("kmgtp").find(number.empty() ? ' ' : number.back());
      power != std::string_view::npos) {
    unit = std::ldexp(1, 10 * static_cast<int>(power + 1));
    number.remove_suffix(1);
  }
  double amount = 0;
  if (absl::SimpleAtod(number, &amount) && amount >= 0 && amount * unit <= 0x1p62) {
    return static_cast<int64_t>(amount * unit);
  }
  return std::nullopt;
}

}  // namespace

CLI::Option* AddSizeFlag(CLI::App& app, const std::string& flag, const std::string& help,
                         int64_t min_bytes, int64_t max_bytes, int64_t& value) {
  const auto set = [=, &value](const std::string& text) {
    value = ParseSize(text).value_or(-1);
    if (value >= min_bytes && value <= max_bytes) return;
    throw CLI::ValidationError(
        flag, absl::StrCat(QuoteText(text), " is not a size from ", FormatBytes(min_bytes), " to ",
                           FormatBytes(max_bytes)));
  };
  return app.add_option_function<std::string>(flag, set, help)->type_name("SIZE");
}

CLI::Option* AddCountFlag(CLI::App& app, const std::string& flag, const std::string& help,
                          int64_t& value) {
  const auto set = [=, &value](const std::string& text) {
    int count = 0;
    if (!absl::SimpleAtoi(text, &count) || count < 1) {
      throw CLI::ValidationError(flag, QuoteText(text) + " is not a number from 1 to 2147483647");
    }
    value = count;
  };
  return app.add_option_function<std::string>(flag, set, help)->type_name("N");
}

void AddChoiceFlag(CLI::App& app, const std::string& flag, const std::string& help,
                   const std::vector<std::string>& choices, std::string& value) {
  const std::string choice_list = absl::StrJoin(choices, "|");
  const auto set = [=, &value](const std::string& text) {
    value = absl::AsciiStrToLower(text);
    if (std::ranges::count(choices, value) > 0) return;
    throw CLI::ValidationError(flag, absl::StrCat(QuoteText(text), " is not one of ", choice_list));
  };
  value = choices.front();
  app.add_option_function<std::string>(flag, set, help)->type_name(choice_list)->default_str(value);
}

void AddDurationFlag(CLI::App& app, const std::string& flag, const std::string& help,
                     absl::Duration& value) {
  const auto set = [=, &value](const std::string& text) {
    // A bare number is seconds.
    const bool is_parsed =
        absl::ParseDuration(text, &value) || absl::ParseDuration(text + "s", &value);
    if (is_parsed && value >= absl::ZeroDuration() && value <= absl::Hours(24 * 365)) return;
    throw CLI::ValidationError(flag, QuoteText(text) + " is not a time such as 500ms, 30s or 5m");
  };
  app.add_option_function<std::string>(flag, set, help)
      ->type_name("TIME")
      ->default_str(absl::FormatDuration(value));
}

}  // namespace tilecast
