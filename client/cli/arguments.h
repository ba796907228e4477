// Parses the command line. flag_values.h interprets the values.

#ifndef TILECAST_CLI_ARGUMENTS_H_
#define TILECAST_CLI_ARGUMENTS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tilecast::cli {

enum ExitStatus : uint8_t {
  kSuccess = 0,
  kCheckFailed = 1,
  kUsageError = 2,  // Or bad input.
  kUnreachable = 3,
  kRefused = 4,
};

enum class Command : uint8_t {
  kTransform,  // Also `tile` and `cast`.
  kValidate,
  kRegisterSpec,
  kGetSpec,
  kListSpecs,
  kDeleteSpec,
  kHealth,
  kBench,
};

using OptionalString = std::optional<std::string>;

struct OpArgument {
  enum class Kind : uint8_t {
    kTile,
    kCast,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kClip,
    kClipToSpec,
    kTranspose,
    kReshape,
    kSlice,
    kReverse,
  };
  Kind kind;
  std::string flag;
  std::string value;
};

struct SpecArgument {
  OptionalString name;
  int64_t version = 0;
  int32_t batch_dims = 0;
};

struct Arguments {
  Command command = Command::kHealth;
  std::string server = "127.0.0.1:50051";
  std::optional<double> timeout_seconds;
  int32_t attempts = 3;  // Low, so that an unreachable server is reported quickly.
  bool json = false;
  bool local = false;
  std::vector<std::string> local_spec_paths;

  bool tls = false;  // Also set by each of the next four.
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  std::string tls_server_name;
  std::string token;
  std::string token_file;
  bool insecure = false;

  OptionalString input;
  OptionalString input_format;
  OptionalString dtype;
  OptionalString output;
  OptionalString output_format;

  std::vector<OpArgument> ops;
  OptionalString overflow;  // This and `truncate` apply to every cast.
  bool truncate = false;
  SpecArgument spec;  // The input spec, or the one that a `spec` command names.
  SpecArgument output_spec;
  SpecArgument clip_spec;  // The version and batch_dims of every --clip-spec.
  bool dry_run = false;

  std::vector<std::string> spec_files;
  OptionalString shape;
  OptionalString minimum;
  OptionalString maximum;

  int32_t clients = 1;
  int32_t batch = 0;
  double duration_seconds = 3;
};

// If there is no command to run, prints the help or the usage error and returns the exit status.
std::variant<Arguments, ExitStatus> ParseArguments(std::span<const char* const> arguments);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_ARGUMENTS_H_
