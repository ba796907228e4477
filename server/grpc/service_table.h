// The gRPC services of a server, and their methods by path.

#ifndef TILECAST_SERVER_GRPC_SERVICE_TABLE_H_
#define TILECAST_SERVER_GRPC_SERVICE_TABLE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "google/protobuf/descriptor.h"
#include "server/call/method.h"
#include "server/call/metrics.h"
#include "server/security/tokens.h"

namespace tilecast {

// Binds the methods of a service's schema to their handlers.
struct Service {
  struct MethodBinding {
    std::string_view name;
    Role required_role;
    HandlerFactory create_handler;
  };

  const google::protobuf::ServiceDescriptor* descriptor;
  std::vector<MethodBinding> methods;
  bool is_probe = false;   // See Method. Probes are omitted from the metrics.
  std::string_view alias;  // Another full name that reaches the same methods, but is not listed.
};

// Thread-safe once every service is registered.
class ServiceTable {
 public:
  struct Entry {
    Method method;
    Role required_role;
  };

  // Also adds the service's methods to `metrics`. REQUIRES: its schema has each bound method.
  void Register(const Service& service, Metrics& metrics);

  // `path` is "/package.Service/Method". Returns null if it is not registered.
  const Entry* FindMethod(std::string_view path) const;

  // Full names, in the order of registration.
  const std::vector<std::string_view>& service_names() const { return service_names_; }

 private:
  absl::node_hash_map<std::string, Entry> entries_;
  std::vector<std::string_view> service_names_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_SERVICE_TABLE_H_
