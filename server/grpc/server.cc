#include "server/grpc/server.h"

#include <algorithm>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "core/base/text.h"
#include "core/transport/engine.h"
#include "core/transport/listen_address.h"
#include "server/call/call_runtime.h"
#include "server/grpc/reflection_service.h"
#include "server/grpc/spec_service.h"
#include "server/grpc/tensor_service.h"
#include "server/security/address.h"
#include "spdlog/spdlog.h"

namespace tilecast {
namespace {

constexpr Limit kMaxOpenProbes = {"fixed", "the number of open health and reflection calls",
                                  Limit::Unit::kCount, 50'000};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options,
                                                      const Security& security,
                                                      Registry& registry) {
  std::unique_ptr<Server> server(new Server(options, security, registry));
  if (!options.metrics_listen.empty()) ABSL_RETURN_IF_ERROR(server->StartMetrics());
  server->RegisterServices();
  ABSL_RETURN_IF_ERROR(server->OpenListeners());
  return server;
}

Server::Server(const ServerOptions& options, const Security& security, Registry& registry)
    : options_(options),
      security_(security),
      registry_(registry),
      runtime_(std::make_unique<CallRuntime>(options.limits, options.stall_timeout)),
      calls_(options.limits.streams),
      probes_(kMaxOpenProbes),
      health_port_probes_(kMaxOpenProbes) {}

absl::Status Server::StartMetrics() {
  const std::string& address = options_.metrics_listen;
  const auto addresses = transport::ResolveListenAddress(address);
  if (!addresses.ok()) return MakeListenError(address, addresses.status().message());
  std::optional<MetricsServer> server = ServeMetrics(*addresses, [this] { return ReadGauges(); });
  if (!server)
    return MakeListenError(address, "it is in use, or is not a HOST:PORT of this machine");
  runtime_->metrics = std::move(server->metrics);
  spdlog::info("metrics at {}", ReplacePort(address, server->port));
  return absl::OkStatus();
}

void Server::RegisterServices() {
  Metrics& metrics = *runtime_->metrics;
  services_.Register(CreateTensorService({registry_, options_, metrics, spec_refresher_}), metrics);
  services_.Register(CreateSpecService(registry_, spec_refresher_), metrics);
  services_.Register(CreateHealthService(health_, services_), metrics);
  services_.Register(CreateReflectionService(services_), metrics);
}

// The health port opens last, so that it never reports SERVING before the main port is open.
absl::Status Server::OpenListeners() {
  ABSL_ASSIGN_OR_RETURN(main_listener_, Listener::OpenMain(options_, {services_, security_,
                                                                      *runtime_, calls_, probes_}));
  if (!options_.health_listen.empty()) {
    ABSL_ASSIGN_OR_RETURN(health_listener_, Listener::OpenHealth(options_.health_listen,
                                                                 {services_, security_, *runtime_,
                                                                  calls_, health_port_probes_}));
    spdlog::info("health at {}", health_listener_->address());
  }
  spdlog::info("listening on {} {}", main_listener_->address(), security_.Describe());
  return absl::OkStatus();
}

void Server::Drain() {
  health_.SetNotServing();
  absl::SleepFor(options_.drain_delay);
  grace_deadline_ = absl::Now() + options_.grace_period;
  // The margin lets the statuses of ended calls be sent first.
  connection_aborter_.emplace(options_.grace_period + absl::Seconds(2), [] {
    if (const int64_t aborted_count = transport::AbortOpenConnections(); aborted_count > 0) {
      spdlog::warn("aborted {} still open after --grace-period",
                   FormatCount(aborted_count, "connection"));
    }
  });
  // Closing the main port makes its clients reconnect to another replica. Without a separate health
  // port it stays open, so that health checks still get an answer.
  std::jthread close_thread;
  if (health_listener_) {
    close_thread =
        std::jthread([this] { main_listener_->Close(options_.grace_period + absl::Seconds(1)); });
  }
  if (const int64_t ended_count = calls_.Drain(options_.grace_period); ended_count > 0) {
    spdlog::warn("ended {} that exceeded --grace-period", FormatCount(ended_count, "call"));
  }
  registry_.CancelPendingQueries();
  probes_.Drain(absl::Milliseconds(20));
  health_port_probes_.Drain(absl::Milliseconds(20));
}

Server::~Server() {
  main_listener_.reset();
  health_listener_.reset();
  for (const CallTracker* tracker : {&calls_, &probes_, &health_port_probes_}) {
    tracker->WaitUntilEmpty(absl::InfiniteDuration());  // A call may still be queued on a pool.
  }
  // After the grace period, one more second lets clients read the status of an ended call.
  const int64_t open_count = transport::WaitForAcceptedConnectionsToClose(
      std::max(grace_deadline_, absl::Now() + absl::Seconds(1)));
  if (open_count > 0) {
    spdlog::warn("closed {} that may have had unread data after --grace-period",
                 FormatCount(open_count, "connection"));
  }
  runtime_->JoinPools();
  runtime_->metrics.reset();  // A scrape calls ReadGauges.
}

Gauges Server::ReadGauges() const {
  const CatalogSnapshot catalog = registry_.GetSnapshot();
  return {runtime_->budget.leased(), runtime_->budget.leasable(), calls_.size(),
          catalog.name_count(), !catalog.is_stale()};
}

}  // namespace tilecast
