// Inspects a gRPC target without resolving it.

#ifndef TILECAST_INTERNAL_ADDRESS_H_
#define TILECAST_INTERNAL_ADDRESS_H_

#include <string_view>
#include <vector>

namespace tilecast::client_internal {

// Each HOST:PORT of an "ipv4:" or "ipv6:" list. Empty for any other target.
std::vector<std::string_view> SplitAddressList(std::string_view target);

// Whether `target` is a loopback address or a Unix socket.
bool IsLocalTarget(std::string_view target);

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_ADDRESS_H_
