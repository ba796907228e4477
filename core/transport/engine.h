// The threads and sockets under gRPC, for the server and the C++ client.

#ifndef TILECAST_CORE_TRANSPORT_ENGINE_H_
#define TILECAST_CORE_TRANSPORT_ENGINE_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/time/time.h"
#include "grpc/event_engine/event_engine.h"

namespace tilecast::transport {

using grpc_event_engine::experimental::EventEngine;

class Loops;

// One loop for each core, up to 16.
size_t GetMaxLoopCount();

// An EventEngine that assigns each connection to one event loop, which reads it and runs the
// resulting callbacks. gRPC's own engine wakes another thread for each of those steps, and that is
// most of the time of a small call.
//
// gRPC's callbacks therefore must not block or compute for long.
std::shared_ptr<EventEngine> CreateEventEngine(std::shared_ptr<Loops> loops);

// Makes such an engine the process's default, since that is where gRPC runs a server's callbacks.
void InstallServerEventEngine();

// An accepted connection stays open after gRPC releases it, until the client has read its data. A
// server waits for that before it exits. Returns the number of connections still open.
int64_t WaitForAcceptedConnectionsToClose(absl::Time deadline);

// Fails the I/O of every connection that gRPC still has open, and returns their number. gRPC's own
// shutdown waits for a blocked write.
int64_t AbortOpenConnections();

}  // namespace tilecast::transport

#endif  // TILECAST_CORE_TRANSPORT_ENGINE_H_
