// A connected socket, as gRPC reads and writes it.

#ifndef TILECAST_CORE_TRANSPORT_ENDPOINT_H_
#define TILECAST_CORE_TRANSPORT_ENDPOINT_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "core/transport/loops.h"
#include "core/transport/socket.h"

namespace tilecast::transport {

enum class Side : uint8_t { kClient, kServer };

// `socket` belongs to `loop`. Read buffers are charged to `memory`. Fails if the peer has
// disconnected.
absl::StatusOr<std::unique_ptr<EventEngine::Endpoint>> CreateEndpoint(std::shared_ptr<Loop> loop,
                                                                      Socket socket, Side side,
                                                                      const SocketOptions& options,
                                                                      MemoryAllocator memory);

}  // namespace tilecast::transport

#endif  // TILECAST_CORE_TRANSPORT_ENDPOINT_H_
