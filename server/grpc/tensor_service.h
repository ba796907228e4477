// TensorService: its methods, and what their handlers share.

#ifndef TILECAST_SERVER_GRPC_TENSOR_SERVICE_H_
#define TILECAST_SERVER_GRPC_TENSOR_SERVICE_H_

#include "server/call/handler.h"
#include "server/call/metrics.h"
#include "server/grpc/service_table.h"
#include "server/grpc/spec_refresher.h"
#include "server/grpc/transform_job.h"
#include "server/options.h"

namespace tilecast {

struct TensorServiceState {
  const Registry& registry;
  const ServerOptions& options;
  Metrics& metrics;
  const SpecRefresher& spec_refresher;
};

// The base of TensorService's handlers. It defers a request that names an unknown spec until the
// catalog has been refreshed.
template <class Request>
class TensorHandler : public TypedHandler<Request> {
 public:
  // Both arguments outlive the handler.
  TensorHandler(const TensorServiceState& state, const CallContext& context)
      : state_(state), context_(context) {}

  bool DeferRequest(const google::protobuf::Message& request) final {
    return state_.spec_refresher.RefreshIfUnknown(static_cast<const Request&>(request), context_);
  }

 protected:
  JobPolicy GetPolicy() const {
    return {state_.registry.GetSnapshot(), limits(), state_.options.require_spec};
  }
  const Limits& limits() const { return state_.options.limits; }
  Metrics& metrics() const { return state_.metrics; }

 private:
  const TensorServiceState& state_;
  const CallContext& context_;
};

Service CreateTensorService(const TensorServiceState& state);

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_TENSOR_SERVICE_H_
