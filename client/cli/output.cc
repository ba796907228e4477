#include "cli/output.h"

#include <unistd.h>

#include <utility>

#include "absl/status/status_macros.h"
#include "cli/file_format.h"
#include "cli/json.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"

namespace tilecast::cli {
namespace {

absl::StatusOr<EncoderFactory> SelectEncoder(const Arguments& args, const std::string& path) {
  std::optional<FileFormat> format = GetFileFormat(path);
  if (args.output_format) {
    ABSL_ASSIGN_OR_RETURN(format, ParseFileFormat(*args.output_format));
  }
  if (format == FileFormat::kNpy) return MakeNpyEncoder;
  if (format == FileFormat::kBinaryProto) return MakeBinaryProtoEncoder;
  if (format == FileFormat::kTextProto) return MakeTextProtoEncoder;
  if (format == FileFormat::kJsonProto) return MakeJsonProtoEncoder;
  return MakeInputError("the output ", QuoteText(path), " must end in .npy, .pb, .pbtxt or .json, ",
                        "or --output-format must name one of those");
}

absl::Status EncodeChunk(const TensorReader& reader, Encoder& encoder) {
  return reader.Read(0, reader.type().count,
                     [&](const std::byte* data, int64_t count) { encoder.Add(data, count); });
}

}  // namespace

absl::StatusOr<std::unique_ptr<Output>> Output::Open(const Arguments& args) {
  const std::string path = args.output.value_or("-");
  Style style = args.json ? Style::kJson : Style::kPrint;
  EncoderFactory make_encoder = args.json ? MakeJsonListEncoder : MakePrintEncoder;
  if (args.output || args.output_format) {
    style = Style::kFile;
    ABSL_ASSIGN_OR_RETURN(make_encoder, SelectEncoder(args, path));
  }
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<OutputFile> file, OutputFile::Create(path));
  return std::make_unique<Output>(std::move(file), style, make_encoder);
}

Output::Output(std::unique_ptr<OutputFile> file, Style style, EncoderFactory make_encoder)
    : file_(std::move(file)), style_(style), make_encoder_(make_encoder) {}

absl::Status Output::Start(const TensorType& type) {
  if (encoder_ && file_->restartable()) file_->Restart();
  type_ = type;
  if (style_ == Style::kJson) file_->Write("{" + FormatJsonTypeMembers(type) + R"(, "values": )");
  ABSL_ASSIGN_OR_RETURN(
      encoder_, make_encoder_(type, [this](std::string_view bytes) { file_->Write(bytes); }));
  return file_->status();
}

absl::Status Output::Write(int64_t offset, const TensorReader& chunk) {
  ABSL_RETURN_IF_ERROR(EncodeChunk(chunk, *encoder_));
  // Values that stream onto the terminal show their own progress.
  if (restartable() || isatty(STDOUT_FILENO) == 0) {
    progress_.Update(offset + chunk.type().count, type_);
  }
  return file_->status();
}

absl::Status Output::Commit() {
  progress_.Erase();
  ABSL_RETURN_IF_ERROR(encoder_->Finish());
  if (style_ != Style::kFile) file_->Write(style_ == Style::kJson ? "}\n" : "\n");
  return file_->Commit();
}

absl::StatusOr<std::string> EncodeToString(const tensorflow::TensorProto& tensor,
                                           EncoderFactory make) {
  ABSL_ASSIGN_OR_RETURN(const TensorProtoReader reader, TensorProtoReader::Open(tensor));
  std::string text;
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Encoder> encoder,
                        make(reader.type(), [&](std::string_view bytes) { text += bytes; }));
  ABSL_RETURN_IF_ERROR(EncodeChunk(reader, *encoder));
  ABSL_RETURN_IF_ERROR(encoder->Finish());
  return text;
}

}  // namespace tilecast::cli
