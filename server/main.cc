// tilecast-server: serves until SIGTERM or SIGINT.

#include <csignal>
#include <memory>
#include <variant>

#include "absl/status/status_macros.h"
#include "core/base/text.h"
#include "core/tensor/buffer.h"
#include "core/transport/engine.h"
#include "server/flags.h"
#include "server/grpc/server.h"
#include "server/logging.h"
#include "server/periodic_task.h"
#include "server/registry/registry.h"
#include "server/registry/spec_files.h"
#include "server/security/address.h"
#include "server/security/security.h"
#include "spdlog/spdlog.h"

namespace tilecast {
namespace {

// Returns the stop signals. Call before any thread starts, so that all inherit the signal mask.
sigset_t BlockSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  // A closed log pipe and a file size limit then fail the write instead of killing the server.
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  sigaddset(&signals, SIGHUP);  // Conventionally requests a reload, which is automatic here.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

absl::Status RunServer(const Flags& flags, const sigset_t& stop_signals) {
  // Validate the options first, so that a misconfigured server changes no spec.
  const ServerOptions& options = flags.server;
  ABSL_RETURN_IF_ERROR(CheckListenAddress(options.listen));
  for (const std::string& address : {options.health_listen, options.metrics_listen}) {
    if (!address.empty()) ABSL_RETURN_IF_ERROR(CheckListenAddress(address));
  }
  if (IsSameUnixSocket(options.listen, options.health_listen)) {
    return MakeListenError(options.listen, "--health-listen must differ from --listen");
  }
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Security> security,
                        Security::Load(options.security, options.listen));

  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Registry> registry,
                        Registry::Open(flags.registry, options.limits),
                        AnnotateStatus("cannot open the registry", _));
  ABSL_RETURN_IF_ERROR(RegisterSpecFiles(flags.spec_paths, *registry));
  const Limits& limits = options.limits;
  spdlog::info("tilecast {}: {} in registry {}; memory budget {}; messages up to {}",
               TILECAST_VERSION, FormatCount(registry->GetSnapshot().name_count(), "spec"),
               registry->name(), FormatRoundedBytes(limits.memory_budget),
               FormatRoundedBytes(limits.message_size.value));

  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Server> server,
                        Server::Start(options, *security, *registry));

  // Without trimming, heap fragmentation grows the resident size under a mixed load.
  const PeriodicTask heap_trimmer(absl::Seconds(10), ReturnFreedMemory);
  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping");
  server->Drain();
  server.reset();
  spdlog::info("stopped");
  return absl::OkStatus();
}

}  // namespace
}  // namespace tilecast

int main(int argc, char** argv) {
  const std::variant<tilecast::Flags, int> parsed = tilecast::ParseFlags(argc, argv);
  const auto* flags = std::get_if<tilecast::Flags>(&parsed);
  if (!flags) return *std::get_if<int>(&parsed);

  tilecast::KeepFreedMemory();
  const sigset_t stop_signals = tilecast::BlockSignals();
  const tilecast::Logging logging(flags->log_level, flags->log_format == "json");
  tilecast::transport::InstallServerEventEngine();
  const absl::Status status = tilecast::RunServer(*flags, stop_signals);
  if (!status.ok()) spdlog::error("{}", status.message());
  return status.ok() ? 0 : 1;
}
