// A handler's view of its call.

#ifndef TILECAST_SERVER_CALL_CALL_CONTEXT_H_
#define TILECAST_SERVER_CALL_CALL_CONTEXT_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "server/call/stream.h"
#include "server/security/tokens.h"

namespace tilecast {

class CallContext {
 public:
  // Ends a wait that began with NextAction::kAwaitResume or Handler::DeferRequest. Thread-safe and
  // non-blocking, and may outlive the call. It may run before the handler has returned from the
  // function that begins the wait; at any other time it has no effect.
  using Resumer = std::function<void()>;

  CallContext(Call& call, const Stream& stream, Role role)
      : call_(call), stream_(stream), role_(role) {}

  // The authenticated role of the caller.
  Role role() const { return role_; }

  // As in Stream.
  absl::Time GetDeadline() const { return stream_.GetDeadline(); }
  std::string GetPeer() const { return stream_.GetPeer(); }
  std::optional<std::string> FindMetadata(std::string_view key) const {
    return stream_.FindMetadata(key);
  }

  Resumer CreateResumer() const;

 private:
  Call& call_;
  const Stream& stream_;
  const Role role_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_CALL_CONTEXT_H_
