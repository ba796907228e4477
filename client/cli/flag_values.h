// Converts the values of flags to the types of the client library.

#ifndef TILECAST_CLI_FLAG_VALUES_H_
#define TILECAST_CLI_FLAG_VALUES_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "cli/arguments.h"
#include "tilecast/client.h"

namespace tilecast::cli {

// "2,3", "[2, 3]" or "(2,)"; "" or "[]" for none. "?" and "None" are kAnySize.
absl::StatusOr<Shape> ParseDims(std::string_view flag, std::string_view text);

SpecName MakeSpecName(const SpecArgument& spec);
ClientOptions MakeClientOptions(const Arguments& args);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_FLAG_VALUES_H_
