// The logic of one method, independent of the protocol that carries its messages.

#ifndef TILECAST_SERVER_CALL_HANDLER_H_
#define TILECAST_SERVER_CALL_HANDLER_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/message.h"

namespace tilecast {

// A Call drives its handler from one thread at a time, and only as fast as the client reads. The
// first action is kReadRequest. Any error that the handler returns ends the call.
class Handler {
 public:
  enum class NextAction : uint8_t {
    kReadRequest,  // Call OnRequest or OnHalfClose, and then RunStep.
    kRunStep,
    kAwaitResume,  // Call RunStep after the next use of a CallContext::Resumer.
    kFinish,       // End the call with OK.
  };

  struct StepResult {
    const google::protobuf::Message* reply = nullptr;
    NextAction next = NextAction::kRunStep;
  };

  virtual ~Handler() = default;

  virtual const google::protobuf::Message& GetRequestPrototype() const = 0;

  // Called before OnRequest. If it returns true, OnRequest is deferred until the call is resumed.
  virtual bool DeferRequest(const google::protobuf::Message& /*request*/) { return false; }

  // `request` has the prototype's type, and lives on an arena until the next kReadRequest. The
  // handler makes at most one pass over it here.
  virtual absl::Status OnRequest(google::protobuf::Message& request) = 0;
  virtual absl::Status OnHalfClose() { return absl::InvalidArgumentError("no request was sent"); }

  // The memory that the next step requires. The call leases it before RunStep.
  virtual int64_t EstimateMemory() const { return 0; }

  // That lease failed. A handler that returns OK has dropped the work that required it.
  virtual absl::Status OnMemoryUnavailable(absl::Status cause) { return cause; }

  // Does about a millisecond of work, unless is_blocking(). Allocates any reply on `arena`.
  virtual absl::StatusOr<StepResult> RunStep(google::protobuf::Arena& arena) = 0;

  // Whether RunStep blocks on I/O, and so must run on the blocking pool.
  virtual bool is_blocking() const { return false; }

  // Whether no work is in progress between requests. The stall timeout then does not apply to a
  // read, the lease is released, and a draining server ends the call.
  virtual bool is_idle() const { return false; }
};

// A handler whose requests have type `Request`.
template <class Request>
class TypedHandler : public Handler {
 public:
  const google::protobuf::Message& GetRequestPrototype() const final {
    return Request::default_instance();
  }

  absl::Status OnRequest(google::protobuf::Message& request) final {
    return Accept(static_cast<Request&>(request));
  }

 private:
  virtual absl::Status Accept(Request& request) = 0;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_HANDLER_H_
