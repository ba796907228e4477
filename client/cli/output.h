// The sink for a command's result.

#ifndef TILECAST_CLI_OUTPUT_H_
#define TILECAST_CLI_OUTPUT_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "cli/arguments.h"
#include "cli/encoder.h"
#include "cli/output_file.h"
#include "cli/progress.h"
#include "tilecast/sink.h"

namespace tilecast::cli {

// A file, or standard output as NumPy's print, as --json's object or in a file's format.
class Output : public TensorSink {
 public:
  enum class Style : uint8_t { kFile, kPrint, kJson };

  // Called before the transform, so that an unwritable destination fails early.
  static absl::StatusOr<std::unique_ptr<Output>> Open(const Arguments& args);

  Output(std::unique_ptr<OutputFile> file, Style style, EncoderFactory make_encoder);

  absl::Status Start(const TensorType& type) override;
  absl::Status Write(int64_t offset, const TensorReader& chunk) override;
  bool restartable() const override { return file_->restartable() || style_ == Style::kPrint; }

  // REQUIRES: the call that wrote the result returned OK.
  absl::Status Commit();

 private:
  std::unique_ptr<OutputFile> file_;
  Style style_;
  EncoderFactory make_encoder_;
  std::unique_ptr<Encoder> encoder_;
  TensorType type_;
  Progress progress_;
};

// Encodes a whole tensor in memory.
absl::StatusOr<std::string> EncodeToString(const tensorflow::TensorProto& tensor,
                                           EncoderFactory make);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_OUTPUT_H_
