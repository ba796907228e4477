// tilecast, the command-line client.

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <new>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/log/globals.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/input_file.h"
#include "cli/json.h"
#include "cli/output_file.h"
#include "cli/table.h"
#include "client/local/local_client.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"
#include "core/tensor/buffer.h"
#include "tilecast/client.h"

namespace tilecast::cli {
namespace {

absl::StatusOr<ExitStatus> ToExitStatus(const absl::Status& status) {
  ABSL_RETURN_IF_ERROR(status);
  return kSuccess;
}

absl::StatusOr<ExitStatus> RunBackendCommand(const Arguments& args, const Backend& backend) {
  switch (args.command) {
    case Command::kTransform: return ToExitStatus(RunTransform(args, backend));
    case Command::kValidate: return RunValidate(args, backend);
    case Command::kGetSpec: return ToExitStatus(RunGetSpec(args, backend));
    case Command::kListSpecs: return ToExitStatus(RunListSpecs(args, backend));
    default: return MakeInputError("this command needs a server, so it cannot run with --local");
  }
}

absl::StatusOr<ExitStatus> RunServerCommand(const Arguments& args, const Client& client) {
  switch (args.command) {
    case Command::kRegisterSpec: return ToExitStatus(RunRegisterSpec(args, client));
    case Command::kDeleteSpec: return ToExitStatus(RunDeleteSpec(args, client));
    case Command::kHealth: return ToExitStatus(RunHealth(args, client));
    case Command::kBench: return ToExitStatus(RunBench(args, client));
    default: return RunBackendCommand(args, ClientBackend(client));
  }
}

absl::StatusOr<ExitStatus> RunLocalCommand(const Arguments& args) {
  const std::vector<std::filesystem::path> paths(std::from_range, args.local_spec_paths);
  const absl::StatusOr<LocalClient> client = LocalClient::Create(paths);
  if (!client.ok()) return MakeInputError("--specs: ", client.status().message());
  if (!args.json) {
    for (const std::string& warning : client->warnings()) {
      std::cerr << "tilecast: warning: " << EscapeControlCharacters(warning) << '\n';
    }
  }
  return RunBackendCommand(args, ClientBackend(*client));
}

bool IsUnreachable(const absl::Status& error, const Client& client) {
  if (!absl::IsUnavailable(error) && !absl::IsDeadlineExceeded(error)) return false;
  // gRPC fails the calls of a broken connection before its channel reports that it is down.
  const bool is_disconnected = absl::StrContains(error.message(), "Stream removed");
  // A proxy with no replica answers HTTP 502, 503 or 504. The server itself always answers 200.
  const bool is_proxy_error = absl::StrContains(error.message(), "http2 header with status: 50");
  // Such a proxy also fails the health watch, on which the last attempt may have been waiting.
  const bool has_no_backend = absl::StrContains(error.message(), "health check call failed");
  return is_disconnected || is_proxy_error || has_no_backend || !client.connected();
}

std::string FormatError(const absl::Status& error, bool json) {
  const std::optional<v1::Report> report = GetReport(error);
  if (json) {
    return absl::StrFormat(R"({"code": "%s", "message": %s, "report": %s})",
                           absl::StatusCodeToString(error.code()),
                           FormatJsonString(error.message()),
                           report ? FormatReportJson(*report) : "null") +
           '\n';
  }
  return absl::StrCat("tilecast: ", EscapeControlCharacters(error.message()), "\n",
                      report ? FormatReportTable(*report) : "");
}

// Flushes the output, and prints the error if there is one.
ExitStatus FinishCommand(absl::StatusOr<ExitStatus> result, bool json) {
  if (result.ok() && !std::cout.flush()) result = MakeErrnoError("cannot write standard output");
  if (result.ok()) return *result;
  std::cerr << FormatError(result.status(), json);
  if (GetReport(result.status())) return kCheckFailed;
  return absl::IsInvalidArgument(result.status()) ? kUsageError : kRefused;
}

// A handler, not a catch, since an allocation can also fail on one of gRPC's threads.
void ExitWhenOutOfMemory(bool json) {
  static const absl::NoDestructor<std::string> message(
      FormatError(absl::ResourceExhaustedError("out of memory"), json));
  std::set_new_handler([] {
    OutputFile::RemoveTempFile();
    std::fputs(message->c_str(), stderr);
    std::_Exit(kRefused);
  });
}

ExitStatus Run(const Arguments& args) {
  ExitWhenOutOfMemory(args.json);
  if (args.local) return FinishCommand(RunLocalCommand(args), args.json);
  const Client client(MakeClientOptions(args));
  const absl::StatusOr<ExitStatus> result = RunServerCommand(args, client);
  const ExitStatus exit_status = FinishCommand(result, args.json);
  return IsUnreachable(result.status(), client) ? kUnreachable : exit_status;
}

}  // namespace
}  // namespace tilecast::cli

int main(int argc, char** argv) {
  using tilecast::cli::Arguments;
  using tilecast::cli::ExitStatus;
  tilecast::KeepFreedMemory();
  // gRPC's log would duplicate errors and corrupt their JSON. GRPC_VERBOSITY enables it.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  const auto parsed = tilecast::cli::ParseArguments({argv + 1, argv + argc});
  if (const auto* args = std::get_if<Arguments>(&parsed)) return tilecast::cli::Run(*args);
  return *std::get_if<ExitStatus>(&parsed);
}
