// Socket types and conversions that listeners, connectors and endpoints share.

#ifndef TILECAST_CORE_TRANSPORT_SOCKET_H_
#define TILECAST_CORE_TRANSPORT_SOCKET_H_

#include <algorithm>
#include <cstring>

#include "absl/status/status.h"
#include "boost/asio/generic/stream_protocol.hpp"
#include "boost/asio/ip/tcp.hpp"
#include "core/transport/engine.h"
#include "grpc/event_engine/endpoint_config.h"
#include "grpc/event_engine/memory_allocator.h"
#include "grpc/impl/channel_arg_names.h"

namespace tilecast::transport {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

using grpc_event_engine::experimental::EndpointConfig;
using grpc_event_engine::experimental::MemoryAllocator;
using grpc_event_engine::experimental::MemoryAllocatorFactory;

// TCP, or a Unix socket.
using Socket = asio::generic::stream_protocol::socket;
using Address = asio::generic::stream_protocol::endpoint;

inline Address ToAddress(const EventEngine::ResolvedAddress& address) {
  return {address.address(), address.size()};
}

inline bool IsIp(const Address& address) { return address.protocol().family() != AF_UNIX; }

inline asio::ip::tcp::endpoint ToIpEndpoint(const Address& address) {
  asio::ip::tcp::endpoint ip;
  std::memcpy(ip.data(), address.data(), std::min(address.size(), ip.capacity()));
  return ip;
}

struct SocketOptions {
  explicit SocketOptions(const EndpointConfig& config)
      : ack_timeout_ms(config.GetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS).value_or(20'000)) {}

  // How long sent bytes may go unacknowledged. A keepalive ping could be stuck behind them.
  int ack_timeout_ms;
};

// Every socket error is UNAVAILABLE.
inline absl::Status ToStatus(ErrorCode error) {
  if (!error) return absl::OkStatus();
  // Only a timeout aborts an operation whose result is still used.
  if (error == asio::error::operation_aborted) error = asio::error::timed_out;
  return absl::UnavailableError(error == asio::error::eof ? "Socket closed" : error.message());
}

}  // namespace tilecast::transport

#endif  // TILECAST_CORE_TRANSPORT_SOCKET_H_
