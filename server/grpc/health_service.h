// gRPC's standard health service.
//
// gRPC's own implementation parses a request of any size before it can be rejected. This one runs
// on Call, and so has the same limits as every other method.

#ifndef TILECAST_SERVER_GRPC_HEALTH_SERVICE_H_
#define TILECAST_SERVER_GRPC_HEALTH_SERVICE_H_

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "server/call/call_context.h"
#include "server/grpc/service_table.h"

namespace tilecast {

// Whether the server accepts calls, and the calls that watch that. Thread-safe.
class HealthState {
 public:
  bool IsServing() const;

  // Resumes every watcher.
  void SetNotServing();

  // `context` identifies the watcher, and must outlive its entry.
  void AddWatcher(const CallContext& context);
  void RemoveWatcher(const CallContext& context);

 private:
  mutable absl::Mutex mutex_;
  bool is_serving_ ABSL_GUARDED_BY(mutex_) = true;
  absl::flat_hash_map<const CallContext*, CallContext::Resumer> watchers_ ABSL_GUARDED_BY(mutex_);
};

// Reports `state` for "" and for each service in `services`. Both outlive the result.
Service CreateHealthService(HealthState& state, const ServiceTable& services);

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_HEALTH_SERVICE_H_
