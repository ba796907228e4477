// Reads binary TensorProto files.

#ifndef TILECAST_CLI_PROTO_INPUT_H_
#define TILECAST_CLI_PROTO_INPUT_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "cli/input_file.h"
#include "tilecast/source.h"

namespace tilecast::cli {

// The byte that begins tensor_content on the wire.
inline constexpr uint8_t kLengthDelimited = 2;
inline constexpr uint8_t kContentTag =
    tensorflow::TensorProto::kTensorContentFieldNumber << 3 | kLengthDelimited;

// Reads the numbers in a file's tensor_content chunk by chunk, and anything else whole.
absl::StatusOr<TensorSource> OpenBinaryProto(const std::shared_ptr<InputFile>& file);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_PROTO_INPUT_H_
