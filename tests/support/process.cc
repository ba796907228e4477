#include "tests/support/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace tilecast::test {

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "tilecast-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Write(std::string_view name, std::string_view contents) const {
  std::string file = *this / name;
  if (!(std::ofstream(file, std::ios::binary) << contents << std::flush)) {
    throw std::runtime_error("cannot write " + file);
  }
  return file;
}

std::string ReadFileContents(const std::filesystem::path& file) {
  const std::ifstream in(file, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + file.string());
  std::ostringstream contents;
  contents << in.rdbuf();
  return std::move(contents).str();
}

Process::Process(const std::vector<std::string>& command, std::string_view input) {
  const std::vector<std::string> streams = {files_.Write("stdin", input),
                                            files_.Write("stdout", ""), files_.Write("stderr", "")};
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& argument : command) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot start " + command.front());
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int fd = 0; fd < 3; ++fd) dup2(open(streams[fd].c_str(), O_RDWR | O_CLOEXEC), fd);
  execvp(argv.front(), argv.data());
  _exit(127);
}

Process::~Process() {
  Signal(SIGKILL);
  Reap(0);
}

void Process::Signal(int signal) const {
  if (!exit_status_) kill(pid_, signal);
}

void Process::Reap(int options) {
  int status = 0;
  if (exit_status_ || waitpid(pid_, &status, options) != pid_) return;
  exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool Process::IsRunning() {
  Reap(WNOHANG);
  return !exit_status_;
}

int Process::Wait() {
  Reap(0);
  return exit_status_.value_or(-1);
}

bool Process::WaitForLog(std::string_view text) {
  const auto is_logged = [&] { return ReadStderr().contains(text); };
  return WaitUntil([&] { return !IsRunning() || is_logged(); }) && is_logged();
}

int64_t Process::ReadProcCounter(const std::string& proc_file, std::string_view key) const {
  const std::string text = ReadFileContents("/proc/" + std::to_string(pid_) + "/" + proc_file);
  return std::stoll(text.substr(text.find(key) + key.size()));
}

std::string RunOrThrow(const std::vector<std::string>& command) {
  Process process(command);
  const int status = process.Wait();
  if (status == 0) return process.ReadStdout();
  throw std::runtime_error(
      command.front() + (status == 127 ? " is not on PATH" : " failed:\n" + process.ReadStderr()));
}

bool WaitUntil(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

std::vector<std::string> ServerProcess::Command(const std::vector<std::string>& flags) {
  std::vector<std::string> command = {TILECAST_SERVER_PATH};
  command.insert(command.end(), flags.begin(), flags.end());
  const auto add_default = [&](const std::string& flag, const std::string& value) {
    if (std::ranges::find(flags, flag) == flags.end()) command.insert(command.end(), {flag, value});
  };
  add_default("--listen", "127.0.0.1:0");
  add_default("--registry", ":memory:");
  return command;
}

ServerProcess::ServerProcess(const std::vector<std::string>& flags) : Process(Command(flags)) {
  constexpr std::string_view kReady = "listening on ";
  if (!WaitForLog(kReady)) throw std::runtime_error("the server did not start:\n" + ReadStderr());
  address_ = GetLoggedAddress(kReady);
}

std::string ServerProcess::GetLoggedAddress(std::string_view label) const {
  const std::string log = ReadStderr();
  const size_t start = log.find(label) + label.size();
  return log.substr(start, log.find_first_of(" \"\n", start) - start);
}

}  // namespace tilecast::test
