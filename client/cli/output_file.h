// Writes a file atomically.

#ifndef TILECAST_CLI_OUTPUT_FILE_H_
#define TILECAST_CLI_OUTPUT_FILE_H_

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace tilecast::cli {

// Writes a temporary file in the destination's directory, which Commit renames. Without a commit
// the temporary file is removed, even on a signal. Standard output, pipes and devices are written
// directly. At most one instance may exist at a time. Errors name the file.
class OutputFile {
 public:
  // "-" is standard output.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(const std::string& path);

  explicit OutputFile(std::string name) : name_(std::move(name)) {}
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // The first error is kept, and returned by status() and Commit().
  void Write(std::string_view bytes);
  const absl::Status& status() const { return status_; }

  // Whether Restart can discard what was written.
  bool restartable() const { return !temp_path_.empty(); }
  void Restart();

  absl::Status Commit();

  // For an exit that skips destructors. Async-signal-safe.
  static void RemoveTempFile();

 private:
  void OpenTempFile(mode_t permissions);
  void RecordErrnoUnless(bool succeeded);

  std::string name_;
  std::string destination_;
  std::string temp_path_;  // Empty when writing directly.
  FILE* file_ = nullptr;
  absl::Status status_;
};

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_OUTPUT_FILE_H_
