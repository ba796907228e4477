// Opens a client's connections.

#ifndef TILECAST_CORE_TRANSPORT_CONNECT_H_
#define TILECAST_CORE_TRANSPORT_CONNECT_H_

#include <memory>

#include "core/transport/loops.h"
#include "core/transport/socket.h"

namespace tilecast::transport {

// Calls `on_connect` once, on the loop, with an endpoint or an error.
void StartConnecting(const std::shared_ptr<Loop>& loop, const EventEngine::ResolvedAddress& address,
                     const SocketOptions& options, MemoryAllocator memory,
                     EventEngine::Duration timeout, EventEngine::OnConnectCallback on_connect);

}  // namespace tilecast::transport

#endif  // TILECAST_CORE_TRANSPORT_CONNECT_H_
