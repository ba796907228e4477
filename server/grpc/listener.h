// A listening gRPC server, and gRPC's settings for it.

#ifndef TILECAST_SERVER_GRPC_LISTENER_H_
#define TILECAST_SERVER_GRPC_LISTENER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "grpcpp/generic/callback_generic_service.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/call/call_tracker.h"
#include "server/grpc/service_table.h"
#include "server/options.h"
#include "server/security/security.h"

namespace tilecast {

struct CallRuntime;

// Authorizes each incoming call and starts a Call for it. The destructor cancels open calls.
class Listener final : private grpc::CallbackGenericService {
 public:
  // Each outlives the listener.
  struct Dependencies {
    const ServiceTable& services;
    const Security& security;
    CallRuntime& runtime;
    CallTracker& calls;
    CallTracker& probes;
  };

  // Serves every method on `options.listen`.
  static absl::StatusOr<std::unique_ptr<Listener>> OpenMain(const ServerOptions& options,
                                                            const Dependencies& dependencies);
  // Serves only the probes that require no role, in plain text.
  static absl::StatusOr<std::unique_ptr<Listener>> OpenHealth(const std::string& address,
                                                              const Dependencies& dependencies);

  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() override { Close(absl::Milliseconds(200)); }

  // Closes the port and sends GOAWAY on each connection. Returns once no call is open, after
  // cancelling those that exceed `timeout`.
  void Close(absl::Duration timeout);

  // With the chosen port in place of port 0.
  const std::string& address() const { return address_; }

 private:
  Listener(const Dependencies& dependencies, bool is_health_only)
      : dependencies_(dependencies), is_health_only_(is_health_only) {}

  absl::Status Open(grpc::ServerBuilder& builder, const std::string& address,
                    const std::shared_ptr<grpc::ServerCredentials>& credentials);
  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override;

  const Dependencies dependencies_;
  const bool is_health_only_;
  std::unique_ptr<grpc::Server> server_;
  std::string address_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_LISTENER_H_
