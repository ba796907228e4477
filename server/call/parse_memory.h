// Estimates the memory that a protobuf message requires, without parsing it.

#ifndef TILECAST_SERVER_CALL_PARSE_MEMORY_H_
#define TILECAST_SERVER_CALL_PARSE_MEMORY_H_

#include <cstdint>
#include <optional>

#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/zero_copy_stream.h"

namespace tilecast {

// Bounds the ratio of parsed size to wire size: two bytes can encode an empty TensorProto.
inline constexpr int64_t kMaxParseExpansion = 256;

// An upper bound on the memory that `size` bytes from `wire` take, together with what parsing
// them as a `type` on an arena adds. It scans the fields' tags and lengths, and allocates nothing.
// Returns nullopt for malformed input, which must not be parsed: protobuf detects a length that
// exceeds the input only after it has allocated every preceding field.
std::optional<int64_t> EstimateParseMemory(google::protobuf::io::ZeroCopyInputStream& wire,
                                           int size, const google::protobuf::Descriptor& type);

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_PARSE_MEMORY_H_
