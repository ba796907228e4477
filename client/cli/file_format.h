// The formats of tensor files.

#ifndef TILECAST_CLI_FILE_FORMAT_H_
#define TILECAST_CLI_FILE_FORMAT_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"

namespace tilecast::cli {

enum class FileFormat : uint8_t { kLiteral, kNpy, kBinaryProto, kTextProto, kJsonProto };

// By the extension, in any letter case.
std::optional<FileFormat> GetFileFormat(std::string_view path);

// By name: "literal", or an extension without its dot.
absl::StatusOr<FileFormat> ParseFileFormat(std::string_view name);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_FILE_FORMAT_H_
