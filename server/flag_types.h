// Flags whose values are sizes, counts, choices or durations.

#ifndef TILECAST_SERVER_FLAG_TYPES_H_
#define TILECAST_SERVER_FLAG_TYPES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/time/time.h"

namespace tilecast {

CLI::Option* AddSizeFlag(CLI::App& app, const std::string& flag, const std::string& help,
                         int64_t min_bytes, int64_t max_bytes, int64_t& value);

CLI::Option* AddCountFlag(CLI::App& app, const std::string& flag, const std::string& help,
                          int64_t& value);

// The first of `choices` is the default.
void AddChoiceFlag(CLI::App& app, const std::string& flag, const std::string& help,
                   const std::vector<std::string>& choices, std::string& value);

void AddDurationFlag(CLI::App& app, const std::string& flag, const std::string& help,
                     absl::Duration& value);

}  // namespace tilecast

#endif  // TILECAST_SERVER_FLAG_TYPES_H_
