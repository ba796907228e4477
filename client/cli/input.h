// Opens a command's IN argument as a TensorSource.

#ifndef TILECAST_CLI_INPUT_H_
#define TILECAST_CLI_INPUT_H_

#include "absl/status/statusor.h"
#include "cli/arguments.h"
#include "cli/backend.h"

namespace tilecast::cli {

// Errors name the input, including those of later reads. For a literal without --dtype, fetches
// the input spec to get its dtype.
absl::StatusOr<TensorSource> OpenInput(const Arguments& args, const Backend& backend);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_INPUT_H_
