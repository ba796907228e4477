// Assembles the services, listeners and metrics into a running server.

#ifndef TILECAST_SERVER_GRPC_SERVER_H_
#define TILECAST_SERVER_GRPC_SERVER_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/call/call_tracker.h"
#include "server/grpc/health_service.h"
#include "server/grpc/listener.h"
#include "server/grpc/service_table.h"
#include "server/grpc/spec_refresher.h"
#include "server/options.h"
#include "server/periodic_task.h"
#include "server/registry/registry.h"
#include "server/security/security.h"

namespace tilecast {

class Server {
 public:
  // The arguments outlive the server.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options,
                                                       const Security& security,
                                                       Registry& registry);

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // Cancels any call that is still open. Then waits, for the rest of the grace period, until the
  // clients have read the data already sent.
  ~Server();

  // Sets health to NOT_SERVING. After the drain delay, ends new calls and idle streams with
  // UNAVAILABLE, and waits up to the grace period for the calls in progress.
  void Drain();

 private:
  Server(const ServerOptions& options, const Security& security, Registry& registry);

  absl::Status StartMetrics();
  void RegisterServices();
  absl::Status OpenListeners();
  Gauges ReadGauges() const;

  const ServerOptions& options_;
  const Security& security_;
  Registry& registry_;

  const std::unique_ptr<CallRuntime> runtime_;
  CallTracker calls_;
  CallTracker probes_;
  CallTracker health_port_probes_;  // Separate, so that load on the main port cannot fail them.

  const SpecRefresher spec_refresher_{registry_, *runtime_};
  HealthState health_;
  ServiceTable services_;
  std::unique_ptr<Listener> main_listener_;
  std::unique_ptr<Listener> health_listener_;
  absl::Time grace_deadline_ = absl::InfinitePast();
  std::optional<PeriodicTask> connection_aborter_;  // Bounds the exit if a client is frozen.
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_SERVER_H_
