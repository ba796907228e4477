#include "server/flags.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "core/flags/command_line.h"
#include "server/flag_types.h"
#include "server/machine_memory.h"

namespace tilecast {
namespace {

constexpr int kUsageError = 2;
constexpr int64_t kMinMemoryBudget = 32 * kMiB;

constexpr auto kLimitFlags = std::to_array<Limit Limits::*>(
    {&Limits::message_size, &Limits::result_size, &Limits::ops, &Limits::batch_items,
     &Limits::streams, &Limits::spec_size, &Limits::name_length, &Limits::specs, &Limits::versions,
     &Limits::registry_size});

// Where the XDG base directory specification puts a program's state.
std::string GetDefaultRegistryPath() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started.
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  // NOLINTEND(concurrency-mt-unsafe)
  if (state && *state == '/') return absl::StrCat(state, "/tilecast/registry.db");
  return home && *home == '/' ? absl::StrCat(home, "/.local/state/tilecast/registry.db") : "";
}

void AddServingFlags(CLI::App& app, Flags& flags) {
  ServerOptions& server = flags.server;
  app.add_option("--listen", server.listen,
                 "HOST:PORT, where port 0 is any free port, or unix:PATH")
      ->type_name("ADDRESS");
  app.add_option("--registry", flags.registry,
                 "Where specs are stored: a SQLite file, :memory: or postgresql://...")
      ->type_name("LOCATION")
      ->required(flags.registry.empty());
  app.add_option("--specs", flags.spec_paths, "A spec file, or a directory of them, to register")
      ->type_name("PATH")
      ->default_str("");
  app.add_flag("--require-spec", server.require_spec, "Refuse requests that name no input spec");
  app.add_flag("--allow-compression", server.allow_compression,
               "Accept compressed messages, which the memory budget cannot cover");
}

void AddSecurityFlags(CLI::App& app, SecurityOptions& security) {
  app.option_defaults()->group("Security");
  const auto add_file_flag = [&](const char* flag, std::string& value, const char* help) {
    app.add_option(flag, value, help)->type_name("FILE");
  };
  add_file_flag("--tls-cert", security.certificate, "The server's certificate chain, in PEM");
  add_file_flag("--tls-key", security.key, "Its private key, in PEM");
  add_file_flag("--tls-client-ca", security.client_ca,
                "Require client certificates that these authorities signed");
  AddChoiceFlag(app, "--client-cert-role", "The role of a client certificate", {"user", "admin"},
                security.client_certificate_role);
  add_file_flag("--tokens", security.tokens,
                R"(Bearer tokens: lines of "user TOKEN" or "admin TOKEN")");
  app.add_flag("--insecure", security.insecure,
               "Serve other machines without both TLS and authentication");
}

void AddOperationFlags(CLI::App& app, Flags& flags) {
  ServerOptions& server = flags.server;
  app.option_defaults()->group("Operation");
  app.add_option("--health-listen", server.health_listen,
                 "Also serve health, and nothing else, in plain text at this address")
      ->type_name("ADDRESS");
  app.add_option("--metrics-listen", server.metrics_listen,
                 "Serve Prometheus metrics here, at /metrics")
      ->type_name("HOST:PORT");
  AddChoiceFlag(app, "--log-level", "debug also logs every call",
                {"info", "debug", "warning", "warn", "error"}, flags.log_level);
  AddChoiceFlag(app, "--log-format", "json writes one object per line", {"text", "json"},
                flags.log_format);
  AddDurationFlag(app, "--stall-timeout",
                  "End a stream whose client stalls within a tensor for this long; 0 for never",
                  server.stall_timeout);
  AddDurationFlag(app, "--drain-delay", "After SIGTERM, accept new calls for this long",
                  server.drain_delay);
  AddDurationFlag(app, "--grace-period", "After that, how long running calls may continue",
                  server.grace_period);
  AddDurationFlag(app, "--max-connection-age",
                  "Have clients reconnect this often, and so find new replicas; 0 for never",
                  server.max_connection_age);
}

// Parsing stores each flag in `overrides`, and leaves 0 for a flag that is not set.
void AddLimitFlags(CLI::App& app, Limits& overrides) {
  constexpr int64_t kMaxMessageBytes = 2000 * kMiB;  // Protobuf's limit is 2 GiB.
  constexpr int64_t kMaxSizeBytes = int64_t{1} << 62;
  app.option_defaults()->group("Limits");
  AddSizeFlag(app, "--memory-budget",
              "Memory for calls; by default half of the container's or machine's", kMinMemoryBudget,
              kMaxSizeBytes, overrides.memory_budget)
      ->default_str(FormatBytes(overrides.memory_budget));
  for (const auto member : kLimitFlags) {
    Limit& limit = overrides.*member;
    const std::string flag(limit.flag);
    const std::string help = absl::StrCat("Limits ", limit.subject);
    // A spec is stored, and returned, as one message.
    const bool must_fit_message = member == &Limits::message_size || member == &Limits::spec_size;
    const int64_t max_bytes = must_fit_message ? kMaxMessageBytes : kMaxSizeBytes;
    CLI::Option* option = limit.unit == Limit::Unit::kBytes
                              ? AddSizeFlag(app, flag, help, 1, max_bytes, limit.value)
                              : AddCountFlag(app, flag, help, limit.value);
    option->default_str(limit.Format(std::exchange(limit.value, 0)));
  }
}

// Derives the limits that `overrides` leaves at 0 from its memory budget.
Limits ApplyDefaultLimits(const Limits& overrides) {
  Limits limits{.memory_budget = overrides.memory_budget};
  for (const auto member : kLimitFlags) {
    if ((overrides.*member).value != 0) limits.*member = overrides.*member;
  }
  if (limits.message_size.value > limits.memory_budget / 5) {
    throw CLI::ValidationError("--max-message-size",
                               absl::StrCat(FormatBytes(limits.message_size.value),
                                            " is more than a fifth of --memory-budget, ",
                                            FormatBytes(limits.memory_budget)));
  }
  return limits;
}

void BindEnvironmentVariables(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option == app.get_version_ptr()) continue;
    const std::string name = absl::StrReplaceAll(option->get_lnames().front(), {{"-", "_"}});
    option->envname("TILECAST_" + absl::AsciiStrToUpper(name));
    GetEnvironmentVariable(option->get_envname());  // Throws if empty, even if its flag is set.
  }
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, const char* const* argv) {
  Flags flags;
  flags.registry = GetDefaultRegistryPath();
  CLI::App app("Tiles, casts and checks TensorFlow tensors over gRPC.", "tilecast-server");
  app.set_version_flag("--version", "tilecast-server " TILECAST_VERSION);
  app.option_defaults()->always_capture_default();

  AddServingFlags(app, flags);
  AddSecurityFlags(app, flags.server.security);
  AddOperationFlags(app, flags);
  Limits overrides{.memory_budget = std::max(kMinMemoryBudget, GetMachineMemoryBytes() / 2)};
  AddLimitFlags(app, overrides);
  try {
    BindEnvironmentVariables(app);
    ParseCommandLine(app, std::span(argv, argc).subspan(1));
    flags.server.limits = ApplyDefaultLimits(overrides);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  return flags;
}

}  // namespace tilecast
