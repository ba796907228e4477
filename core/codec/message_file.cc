#include "core/codec/message_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/text_format.h"

namespace tilecast {
namespace {

namespace protobuf = google::protobuf;

constexpr auto kExtensions = std::to_array<std::pair<std::string_view, MessageFormat>>({
    {".pbtxt", MessageFormat::kText},
    {".txtpb", MessageFormat::kText},
    {".textproto", MessageFormat::kText},
    {".prototxt", MessageFormat::kText},
    {".json", MessageFormat::kJson},
    {".pb", MessageFormat::kBinary},
    {".binpb", MessageFormat::kBinary},
});

class FirstErrorCollector : public protobuf::io::ErrorCollector {
 public:
  void RecordError(int line, int column, std::string_view message) override {
    status_.Update(absl::InvalidArgumentError(
        absl::StrCat("line ", line + 1, ", column ", column + 1, ": ", message)));
  }
  const absl::Status& status() const { return status_; }

 private:
  absl::Status status_;
};

absl::Status ParseTextFormat(std::string_view text, protobuf::Message& message) {
  constexpr int kMaxNestingDepth = 100;  // As the binary and JSON parsers have by default.
  FirstErrorCollector errors;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  parser.SetRecursionLimit(kMaxNestingDepth);
  // The parser ends a comment only at "\n", so a lone "\r" would comment out the rest of the file.
  const std::string lines = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  if (parser.ParseFromString(lines, &message)) return absl::OkStatus();
  return errors.status().ok() ? absl::InvalidArgumentError("not in protobuf's text format")
                              : errors.status();
}

absl::Status ParseJson(std::string_view text, protobuf::Message& message) {
  message.Clear();
  // The legacy parser reads a null in a list, which is how JavaScript writes NaN, as 0.
  const absl::Status status = protobuf::json::JsonStringToMessage(
      text, &message, {.allow_legacy_nonconformant_behavior = false});
  if (status.ok()) return absl::OkStatus();
  std::string cause(status.message());
  absl::RemoveExtraAsciiWhitespace(&cause);  // Protobuf inserts random spaces.
  if (absl::EndsWith(cause, "'N'") || absl::EndsWith(cause, "'I'")) {
    cause += R"(; JSON needs "NaN" and "Infinity" in quotes)";
  } else if (absl::EndsWith(cause, "expected '}'") || absl::EndsWith(cause, "expected ']'")) {
    cause += "; a comma may be missing, or follow the last item";
  }
  return absl::InvalidArgumentError(cause);
}

absl::Status ParseBinary(std::string_view bytes, protobuf::Message& message) {
  if (!message.ParseFromString(bytes)) {
    return absl::InvalidArgumentError(absl::StrCat("not a binary ", message.GetTypeName()));
  }
  const size_t size_with_unknown_fields = message.ByteSizeLong();
  message.DiscardUnknownFields();
  if (message.ByteSizeLong() == size_with_unknown_fields) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the file has unknown fields for a ", message.GetTypeName()));
}

}  // namespace

absl::StatusOr<MessageFormat> GetMessageFormat(const std::filesystem::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  for (const auto& [known, format] : kExtensions) {
    if (known == extension) return format;
  }
  const auto name = [](std::string* out, const auto& known) { out->append(known.first); };
  return absl::InvalidArgumentError(
      absl::StrCat("the extension must be one of ", absl::StrJoin(kExtensions, ", ", name)));
}

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) return absl::ErrnoToStatus(errno, "cannot open the file");
  return ReadToEnd(file.get());
}

absl::StatusOr<std::string> ReadToEnd(FILE* file) {
  std::string bytes;
  std::array<char, size_t{1} << 16> block{};
  while (std::feof(file) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file));
    if (std::ferror(file) != 0) return absl::ErrnoToStatus(errno, "cannot read the file");
  }
  return bytes;
}

absl::StatusOr<std::string_view> DecodeUtf8Text(std::string_view bytes) {
  if (absl::StrContains(bytes, '\0')) {
    return absl::InvalidArgumentError(
        "not UTF-8 text: it has NUL bytes, as UTF-16 or binary would");
  }
  return absl::StripPrefix(bytes, "\xef\xbb\xbf");
}

absl::Status ParseMessage(std::string_view bytes, MessageFormat format,
                          protobuf::Message& message) {
  if (format == MessageFormat::kBinary) return ParseBinary(bytes, message);
  ABSL_ASSIGN_OR_RETURN(const std::string_view text, DecodeUtf8Text(bytes));
  if (format == MessageFormat::kText) return ParseTextFormat(text, message);
  return ParseJson(text, message);
}

absl::StatusOr<std::string> FormatMessage(const protobuf::Message& message, MessageFormat format) {
  std::string bytes;
  if (format == MessageFormat::kJson) {
    ABSL_RETURN_IF_ERROR(protobuf::json::MessageToJsonString(message, &bytes));
    return bytes + "\n";
  }
  const bool is_formatted = format == MessageFormat::kText
                                ? protobuf::TextFormat::PrintToString(message, &bytes)
                                : message.SerializeToString(&bytes);
  if (!is_formatted) return absl::InvalidArgumentError("too large for a protocol buffer");
  return bytes;
}

}  // namespace tilecast
