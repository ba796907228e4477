// Reads spec files.

#ifndef TILECAST_CORE_CODEC_SPEC_FILE_H_
#define TILECAST_CORE_CODEC_SPEC_FILE_H_

#include <filesystem>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/codec/message_file.h"
#include "tensorflow/core/protobuf/struct.pb.h"

namespace tilecast {

using SpecProtos = std::vector<tensorflow::BoundedTensorSpecProto>;

// Reads one spec, or a StructuredValue with at least one, in the format of its extension.
// A single spec keeps its name, or takes the file's stem if it has none. The leaves of a
// StructuredValue are named by the stem and their path, "policy/observation/0", since their own
// names repeat. Errors name the file. JSON may also be in the form of
// plain_json.h. The specs are not validated.
absl::StatusOr<SpecProtos> ReadSpecFile(const std::filesystem::path& path);

// ReadSpecFile on contents in memory.
absl::StatusOr<SpecProtos> ParseSpecs(std::string_view bytes, MessageFormat format,
                                      std::string_view stem);

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_SPEC_FILE_H_
