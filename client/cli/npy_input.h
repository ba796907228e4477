// Reads .npy files chunk by chunk.

#ifndef TILECAST_CLI_NPY_INPUT_H_
#define TILECAST_CLI_NPY_INPUT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "cli/input_file.h"
#include "tilecast/source.h"

namespace tilecast::cli {

// `raw_dtype` is as for ReadNpyHeader.
absl::StatusOr<TensorSource> OpenNpy(std::shared_ptr<InputFile> file, const Dtype* raw_dtype);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_NPY_INPUT_H_
