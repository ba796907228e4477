// Accepts a server's connections.

#ifndef TILECAST_CORE_TRANSPORT_LISTEN_H_
#define TILECAST_CORE_TRANSPORT_LISTEN_H_

#include <memory>

#include "absl/functional/any_invocable.h"
#include "core/transport/loops.h"
#include "core/transport/socket.h"

namespace tilecast::transport {

// For one address, since gRPC makes a listener for each. A port is never shared with another
// server. 0.0.0.0 and [::] each stand for every address of both IP versions.
std::unique_ptr<EventEngine::Listener> CreateListenerOnLoops(
    std::shared_ptr<Loops> loops, const SocketOptions& options,
    std::unique_ptr<MemoryAllocatorFactory> memory, EventEngine::Listener::AcceptCallback on_accept,
    absl::AnyInvocable<void(absl::Status)> on_shutdown);

}  // namespace tilecast::transport

#endif  // TILECAST_CORE_TRANSPORT_LISTEN_H_
