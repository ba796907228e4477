#include "cli/input.h"

#include <filesystem>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "cli/file_format.h"
#include "cli/input_file.h"
#include "cli/npy_header.h"
#include "cli/npy_input.h"
#include "cli/proto_input.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"
#include "core/codec/literal.h"
#include "core/codec/message_file.h"
#include "core/codec/plain_json.h"

namespace tilecast::cli {
namespace {

bool IsLiteralArgument(std::string_view argument) {
  if (argument == "-" || GetFileFormat(argument)) return false;
  if (ParseLiteral(argument).ok()) return true;
  // If no such file exists, the first character decides which error is reported.
  std::error_code ignored;
  return argument.find_first_of("[({\"'+-0123456789 ") == 0 &&
         !std::filesystem::exists(argument, ignored);
}

class InputOpener {
 public:
  InputOpener(const Arguments& args, const Backend& backend)
      : args_(args), backend_(backend), argument_(args.input.value_or("-")) {}

  absl::StatusOr<TensorSource> Open() {
    if (args_.dtype) {
      ABSL_ASSIGN_OR_RETURN(dtype_, ParseDtype(*args_.dtype));
    }
    std::optional<FileFormat> format = GetFileFormat(argument_);
    if (args_.input_format) {
      ABSL_ASSIGN_OR_RETURN(format, ParseFileFormat(*args_.input_format));
    }
    const bool literal = IsLiteralArgument(argument_);
    const std::string file = argument_ == "-" ? "standard input" : argument_;
    const std::string name = literal ? "the literal" : file;
    absl::StatusOr<TensorSource> source =
        literal ? OpenText(argument_, std::nullopt) : OpenFile(format);
    if (!backend_status_.ok()) return backend_status_;
    if (!source.ok()) return MakeInputError(name, ": ", source.status().message());

    const TensorType type = source->type();
    if (dtype_ && dtype_ != type.dtype) {
      return MakeInputError(name, " holds ", type.dtype->name, ", but --dtype says ", dtype_->name,
                            "; to convert it, cast it");
    }
    const TensorSource::Access access = source->access();
    auto fill = [name, inner = *std::move(source)](int64_t begin, int64_t count, std::byte* out) {
      return AnnotateStatus(name, inner.Read(begin, count, out));
    };
    return TensorSource(type, std::move(fill), access);
  }

 private:
  absl::StatusOr<TensorSource> OpenFile(std::optional<FileFormat> format) {
    ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<InputFile> file, InputFile::Open(argument_));
    if (!format && file->Peek() == kFirstNpyByte) format = FileFormat::kNpy;
    if (format == FileFormat::kNpy) return OpenNpy(file, dtype_);
    if (format == FileFormat::kBinaryProto) return OpenBinaryProto(file);

    ABSL_ASSIGN_OR_RETURN(const std::string bytes, file->ReadFrom(0));
    absl::StatusOr<TensorSource> source = OpenText(bytes, format);
    if (source.ok() || format || bytes.empty()) return source;
    return MakeInputError(source.status().message(), " (for pb or pbtxt, add --input-format)");
  }

  absl::StatusOr<TensorSource> OpenText(std::string_view bytes, std::optional<FileFormat> format) {
    ABSL_ASSIGN_OR_RETURN(const std::string_view text, DecodeUtf8Text(bytes));
    const std::string_view start = absl::StripLeadingAsciiWhitespace(text);
    if (start.empty()) return MakeInputError("the input is empty");
    const bool is_text_proto = format == FileFormat::kTextProto;
    if (!is_text_proto && (format == FileFormat::kLiteral || !start.starts_with('{'))) {
      return OpenLiteral(text);
    }
    tensorflow::TensorProto tensor;
    if (const JsonObject object = SplitJsonObject(text); !is_text_proto && IsPlainJson(object)) {
      ABSL_ASSIGN_OR_RETURN(tensor, ParsePlainJsonTensor(object));
      return TensorSource::FromProto(std::move(tensor));
    }
    ABSL_RETURN_IF_ERROR(
        ParseMessage(text, is_text_proto ? MessageFormat::kText : MessageFormat::kJson, tensor));
    return TensorSource::FromProto(std::move(tensor));
  }

  absl::StatusOr<TensorSource> OpenLiteral(std::string_view text) {
    const Dtype* spec_dtype = nullptr;
    if (!dtype_ && args_.spec.name) {
      const absl::StatusOr<v1::Spec> spec = backend_.GetSpec(*args_.spec.name, args_.spec.version);
      backend_status_ = spec.status();
      if (spec.ok()) spec_dtype = LookUpDtype(spec->spec().dtype()).value_or(nullptr);
    }
    absl::StatusOr<tensorflow::TensorProto> tensor =
        ParseLiteral(text, {dtype_ ? dtype_ : spec_dtype});
    // If the spec's dtype cannot hold the values, the spec check reports the inferred dtype.
    if (!tensor.ok() && spec_dtype) tensor = ParseLiteral(text);
    ABSL_RETURN_IF_ERROR(tensor.status());
    return TensorSource::FromProto(*std::move(tensor));
  }

  const Arguments& args_;
  const Backend& backend_;
  std::string argument_;
  const Dtype* dtype_ = nullptr;
  absl::Status backend_status_;  // Separate, so that it is not reported as an input error.
};

}  // namespace

absl::StatusOr<TensorSource> OpenInput(const Arguments& args, const Backend& backend) {
  return InputOpener(args, backend).Open();
}

}  // namespace tilecast::cli
