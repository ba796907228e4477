// Adapts a function from one request to one response to the Handler interface.

#ifndef TILECAST_SERVER_CALL_UNARY_HANDLER_H_
#define TILECAST_SERVER_CALL_UNARY_HANDLER_H_

#include <functional>
#include <memory>
#include <utility>

#include "absl/status/status_macros.h"
#include "server/call/method.h"

namespace tilecast {

template <class Request, class Response>
class UnaryHandler : public TypedHandler<Request> {
 public:
  using Function = std::function<absl::Status(const Request&, Response&)>;

  explicit UnaryHandler(Function function) : function_(std::move(function)) {}

  absl::StatusOr<Handler::StepResult> RunStep(google::protobuf::Arena& arena) final {
    auto* response = google::protobuf::Arena::Create<Response>(&arena);
    ABSL_RETURN_IF_ERROR(function_(*request_, *response));
    return Handler::StepResult{response, Handler::NextAction::kFinish};
  }

 protected:
  // Null until the request has been delivered.
  const Request* request() const { return request_; }

 private:
  absl::Status Accept(Request& request) final {
    request_ = &request;
    return absl::OkStatus();
  }

  const Function function_;
  const Request* request_ = nullptr;
};

// For a `function` that neither blocks nor requires a memory lease.
template <class Request, class Response>
HandlerFactory CreateUnaryHandlerFactory(
    typename UnaryHandler<Request, Response>::Function function) {
  return [function = std::move(function)](const CallContext& /*context*/) {
    return std::make_unique<UnaryHandler<Request, Response>>(function);
  };
}

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_UNARY_HANDLER_H_
