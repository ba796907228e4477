// What a Call needs to know about the method that it serves.

#ifndef TILECAST_SERVER_CALL_METHOD_H_
#define TILECAST_SERVER_CALL_METHOD_H_

#include <functional>
#include <memory>
#include <string>

#include "server/call/call_context.h"
#include "server/call/handler.h"

namespace tilecast {

// `context` outlives the handler.
using HandlerFactory = std::function<std::unique_ptr<Handler>(const CallContext& context)>;

struct Method {
  std::string name;  // For logs and metrics.
  HandlerFactory create_handler;

  // Unless set, the handler gets the request only after the client has half-closed, so that a
  // second request is rejected before the first has any effect.
  bool is_client_streaming = false;

  // A probe must be answered while the server is busy or draining. Its requests have a small fixed
  // size limit, and it leases no memory.
  bool is_probe = false;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_METHOD_H_
