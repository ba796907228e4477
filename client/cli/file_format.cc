#include "cli/file_format.h"

#include "absl/strings/match.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"
#include "core/codec/message_file.h"

namespace tilecast::cli {

std::optional<FileFormat> GetFileFormat(std::string_view path) {
  if (absl::EndsWithIgnoreCase(path, ".npy")) return FileFormat::kNpy;
  const absl::StatusOr<MessageFormat> format = GetMessageFormat(path);
  if (!format.ok()) return std::nullopt;
  if (*format == MessageFormat::kBinary) return FileFormat::kBinaryProto;
  return *format == MessageFormat::kText ? FileFormat::kTextProto : FileFormat::kJsonProto;
}

absl::StatusOr<FileFormat> ParseFileFormat(std::string_view name) {
  if (name == "literal") return FileFormat::kLiteral;
  if (const std::optional<FileFormat> format = GetFileFormat(absl::StrCat("file.", name))) {
    return *format;
  }
  return MakeInputError(QuoteText(name), " is not a format; use literal, npy, pb, pbtxt or json");
}

}  // namespace tilecast::cli
