// Child processes for tests and benchmarks.

#ifndef TILECAST_TESTS_SUPPORT_PROCESS_H_
#define TILECAST_TESTS_SUPPORT_PROCESS_H_

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilecast::test {

// Helpers under tests/support throw std::runtime_error on failure.

// A new directory that is removed, with its contents, on destruction.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  std::string path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }

  // Creates or replaces a file in the directory, and returns its path.
  std::string Write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

std::string ReadFileContents(const std::filesystem::path& file);

// A running program whose output is captured. It is killed on destruction, or if its parent dies.
class Process {
 public:
  explicit Process(const std::vector<std::string>& command, std::string_view input = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  bool IsRunning();

  // Waits for exit. Returns the exit status, or 128 plus the terminating signal.
  int Wait();

  // The output so far.
  std::string ReadStdout() const { return ReadFileContents(files_ / "stdout"); }
  std::string ReadStderr() const { return ReadFileContents(files_ / "stderr"); }

  // Waits until standard error has `text`. False if the program exits first, or after 30 seconds.
  bool WaitForLog(std::string_view text);

  int64_t GetBytesWritten() const { return ReadProcCounter("io", "wchar:"); }
  int64_t GetResidentBytes() const { return 1024 * ReadProcCounter("status", "VmRSS:"); }
  int64_t GetPeakResidentBytes() const { return 1024 * ReadProcCounter("status", "VmHWM:"); }

 private:
  void Reap(int options);
  int64_t ReadProcCounter(const std::string& proc_file, std::string_view key) const;

  TempDir files_;
  pid_t pid_;
  std::optional<int> exit_status_;
};

// Runs a program and returns its standard output. Throws if it fails.
std::string RunOrThrow(const std::vector<std::string>& command);

// Waits until `condition` is true. Returns false after a timeout of 30 seconds.
bool WaitUntil(const std::function<bool()>& condition);

// A real tilecast-server that is ready for calls. Unless `flags` override them, it is on a free
// loopback port and its registry is in memory.
class ServerProcess : public Process {
 public:
  explicit ServerProcess(const std::vector<std::string>& flags = {});

  // The command line that it runs, for tests of startup failures.
  static std::vector<std::string> Command(const std::vector<std::string>& flags);

  const std::string& address() const { return address_; }

  // The address that follows `label`, such as "metrics at ", in the log.
  std::string GetLoggedAddress(std::string_view label) const;

 private:
  std::string address_;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_PROCESS_H_
