#include "cli/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "cli/input_file.h"

namespace tilecast::cli {
namespace {

std::atomic<const char*> temp_path_to_remove = nullptr;

void RemoveTempFileAndReraise(int signal) {
  OutputFile::RemoveTempFile();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void RemoveOnSignal(const char* path) {
  temp_path_to_remove = path;
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGXFSZ}) {
    // An ignored signal, as under nohup, stays ignored.
    if (std::signal(signal, RemoveTempFileAndReraise) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

mode_t GetDefaultPermissions() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path) {
  auto output = std::make_unique<OutputFile>(path == "-" ? "standard output" : path);
  struct stat old{};
  if (path == "-") {
    output->file_ = stdout;
  } else if (stat(path.c_str(), &old) != 0) {
    output->OpenTempFile(GetDefaultPermissions());
  } else if (S_ISREG(old.st_mode) && access(path.c_str(), W_OK) == 0) {
    output->OpenTempFile(old.st_mode & 0777);
  } else {
    output->file_ = std::fopen(path.c_str(), "wb");
    output->RecordErrnoUnless(output->file_ != nullptr);
  }
  if (!output->status_.ok()) return output->status_;
  return output;
}

void OutputFile::RemoveTempFile() {
  if (const char* path = temp_path_to_remove.load()) unlink(path);
}

void OutputFile::OpenTempFile(mode_t permissions) {
  // A symbolic link to a file stays, and its target is replaced.
  std::error_code error;
  std::filesystem::path destination = std::filesystem::weakly_canonical(name_, error);
  if (error) destination = name_;
  destination_ = destination;

  temp_path_ = destination.replace_filename(".tilecast-XXXXXX");
  RemoveOnSignal(temp_path_.c_str());  // Before the file exists, to avoid a race.
  const int descriptor = mkstemp(temp_path_.data());
  RecordErrnoUnless(descriptor >= 0);
  if (descriptor < 0) {
    temp_path_.clear();
    return;
  }
  fchmod(descriptor, permissions);  // Best effort: some file systems have no permissions.
  file_ = fdopen(descriptor, "wb");
  RecordErrnoUnless(file_ != nullptr);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
  if (!temp_path_.empty()) unlink(temp_path_.c_str());
  temp_path_to_remove = nullptr;
}

void OutputFile::RecordErrnoUnless(bool succeeded) {
  if (!succeeded) status_.Update(MakeErrnoError("cannot write " + name_));
}

void OutputFile::Write(std::string_view bytes) {
  if (bytes.empty() || !status_.ok()) return;
  RecordErrnoUnless(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void OutputFile::Restart() {
  RecordErrnoUnless(std::fseek(file_, 0, SEEK_SET) == 0 && ftruncate(fileno(file_), 0) == 0);
}

absl::Status OutputFile::Commit() {
  // Without a sync, a power failure could persist the rename but not the contents.
  if (!temp_path_.empty())
    RecordErrnoUnless(std::fflush(file_) == 0 && fdatasync(fileno(file_)) == 0);
  RecordErrnoUnless(
      (file_ == stdout ? std::fflush(file_) : std::fclose(std::exchange(file_, nullptr))) == 0);
  if (status_.ok() && !temp_path_.empty()) {
    RecordErrnoUnless(std::rename(temp_path_.c_str(), destination_.c_str()) == 0);
  }
  return status_;
}

}  // namespace tilecast::cli
