// The commands. Each prints its own result, and returns its error for main() to report.

#ifndef TILECAST_CLI_COMMANDS_H_
#define TILECAST_CLI_COMMANDS_H_

#include "absl/status/statusor.h"
#include "cli/arguments.h"
#include "cli/backend.h"
#include "tilecast/client.h"

namespace tilecast::cli {

absl::Status RunTransform(const Arguments& args, const Backend& backend);
absl::StatusOr<ExitStatus> RunValidate(const Arguments& args, const Backend& backend);
absl::Status RunGetSpec(const Arguments& args, const Backend& backend);
absl::Status RunListSpecs(const Arguments& args, const Backend& backend);

// These need a server.
absl::Status RunRegisterSpec(const Arguments& args, const Client& client);
absl::Status RunDeleteSpec(const Arguments& args, const Client& client);
absl::Status RunHealth(const Arguments& args, const Client& client);
absl::Status RunBench(const Arguments& args, const Client& client);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_COMMANDS_H_
