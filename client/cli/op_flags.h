// Builds a Pipeline from the op and spec flags.

#ifndef TILECAST_CLI_OP_FLAGS_H_
#define TILECAST_CLI_OP_FLAGS_H_

#include "absl/status/statusor.h"
#include "cli/arguments.h"
#include "tilecast/pipeline.h"

namespace tilecast::cli {

// Checks only the syntax of each flag. An error names the flag.
absl::StatusOr<Pipeline> ParsePipeline(const Arguments& args);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_OP_FLAGS_H_
