// Reads and writes protocol buffer messages as text, JSON or binary.

#ifndef TILECAST_CORE_CODEC_MESSAGE_FILE_H_
#define TILECAST_CORE_CODEC_MESSAGE_FILE_H_

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace tilecast {

enum class MessageFormat : uint8_t { kText, kJson, kBinary };

// By the extension, in any letter case. The error lists the known ones.
absl::StatusOr<MessageFormat> GetMessageFormat(const std::filesystem::path& path);

// The whole file. The error names the cause but not the file.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);
absl::StatusOr<std::string> ReadToEnd(FILE* file);

// Strips a UTF-8 byte-order mark. Fails on a NUL byte, which indicates UTF-16 or binary data.
absl::StatusOr<std::string_view> DecodeUtf8Text(std::string_view bytes);

// Replaces `message`. An unknown field is an error in every format, since it is most often a
// misspelled name or the wrong kind of file. Text may begin with a byte-order mark.
absl::Status ParseMessage(std::string_view bytes, MessageFormat format,
                          google::protobuf::Message& message);

// The inverse of ParseMessage. Text ends with a newline.
absl::StatusOr<std::string> FormatMessage(const google::protobuf::Message& message,
                                          MessageFormat format);

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_MESSAGE_FILE_H_
