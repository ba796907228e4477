#include "cli/proto_input.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/codec/input_error.h"
#include "core/codec/message_file.h"
#include "google/protobuf/io/coded_stream.h"

namespace tilecast::cli {
namespace {

// Serializers write fields in order, so a typical file is a short header followed by
// tensor_content. Returns the type of such a file, or nullopt for any other layout.
std::optional<TensorType> ReadStreamableType(InputFile& file, int64_t size) {
  using google::protobuf::io::CodedInputStream;
  constexpr int64_t kMaxHeaderBytes = 4096;

  std::string start(std::min(size, kMaxHeaderBytes), '\0');
  if (!file.ReadAt(0, std::as_writable_bytes(std::span(start))).ok()) return std::nullopt;
  CodedInputStream fields(reinterpret_cast<const uint8_t*>(start.data()), std::ssize(start));
  int header_size = 0;
  uint32_t tag = 0;
  uint64_t number = 0;  // A varint field's value, or another's length.
  while ((tag = fields.ReadTag()) != 0 && fields.ReadVarint64(&number) && tag != kContentTag) {
    if ((tag & 7) == kLengthDelimited && !fields.Skip(static_cast<int>(number))) break;
    header_size = fields.CurrentPosition();
  }

  tensorflow::TensorProto header;
  if (tag != kContentTag || std::cmp_not_equal(number, size - fields.CurrentPosition()) ||
      !ParseMessage(start.substr(0, header_size), MessageFormat::kBinary, header).ok()) {
    return std::nullopt;
  }
  const absl::StatusOr<TensorType> type = ReadTensorType(header);
  if (!type.ok() || type->dtype->is_string() || std::cmp_not_equal(type->bytes(), number)) {
    return std::nullopt;
  }
  return *type;
}

}  // namespace

absl::StatusOr<TensorSource> OpenBinaryProto(const std::shared_ptr<InputFile>& file) {
  const int64_t size = file->size().value_or(0);
  if (const auto type = size > 0 ? ReadStreamableType(*file, size) : std::nullopt) {
    const auto fill = [file, offset = size - type->bytes(), dtype = type->dtype](
                          int64_t begin, int64_t count, std::byte* out) -> absl::Status {
      const std::span bytes(out, static_cast<size_t>(count * dtype->size()));
      ABSL_RETURN_IF_ERROR(file->ReadAt(offset + begin * dtype->size(), bytes));
      // TensorSource would normalize such a byte, but in a TensorProto it is malformed.
      if (dtype->element == Element::kBool && std::ranges::max(bytes) > std::byte{1}) {
        return MakeInputError("tensor_content has a byte above 1, but a bool must be 0 or 1");
      }
      return absl::OkStatus();
    };
    return TensorSource(*type, fill, file->access());
  }
  ABSL_ASSIGN_OR_RETURN(const std::string bytes, file->ReadFrom(0));
  tensorflow::TensorProto tensor;
  ABSL_RETURN_IF_ERROR(ParseMessage(bytes, MessageFormat::kBinary, tensor));
  return TensorSource::FromProto(std::move(tensor));
}

}  // namespace tilecast::cli
