// Expands a host name into the addresses that a server must bind.

#ifndef TILECAST_CORE_TRANSPORT_LISTEN_ADDRESS_H_
#define TILECAST_CORE_TRANSPORT_LISTEN_ADDRESS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tilecast::transport {

// Given a host name, gRPC and the metrics server start as soon as one of its addresses can be
// bound, and another process then gets the connections to the others. So a server binds each
// address that this returns, and fails if any bind does.
//
// For HOST:PORT with a host name, returns IP:PORT for each of its addresses that this machine has,
// with one free port in place of 0. `localhost` is 127.0.0.1 and [::1]. Fails if one is in use or
// there is none. Returns IP:PORT and unix:PATH unchanged.
absl::StatusOr<std::vector<std::string>> ResolveListenAddress(std::string_view address);

}  // namespace tilecast::transport

#endif  // TILECAST_CORE_TRANSPORT_LISTEN_ADDRESS_H_
