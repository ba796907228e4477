// Reads a regular file or a pipe.

#ifndef TILECAST_CLI_INPUT_FILE_H_
#define TILECAST_CLI_INPUT_FILE_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "tilecast/source.h"

namespace tilecast::cli {

// Errors name the cause but not the file.
class InputFile {
 public:
  // "-" is standard input. Shared, because a TensorSource keeps it open.
  static absl::StatusOr<std::shared_ptr<InputFile>> Open(const std::string& path);

  explicit InputFile(FILE* file);

  // nullopt for a pipe, which allows only sequential reads.
  std::optional<int64_t> size() const { return size_; }
  TensorSource::Access access() const;

  // The next byte, or EOF.
  int Peek();

  // Fills all of `out`.
  absl::Status ReadAt(int64_t offset, std::span<std::byte> out);

  // Reads from `offset` to the end of the file.
  absl::StatusOr<std::string> ReadFrom(int64_t offset);

  // Memory-maps `bytes` bytes from `offset`. A pipe is first copied to a temporary file.
  absl::StatusOr<std::shared_ptr<const std::byte>> MapFrom(int64_t offset, int64_t bytes);

 private:
  absl::Status Seek(int64_t offset);

  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  int64_t start_ = 0;  // Standard input may have been read in part.
  int64_t position_ = 0;
  std::optional<int64_t> size_;
};

// INVALID_ARGUMENT, with `action` and the description of errno.
absl::Status MakeErrnoError(std::string_view action);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_INPUT_FILE_H_
