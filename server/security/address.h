// Validation and formatting of the server's listen addresses.

#ifndef TILECAST_SERVER_SECURITY_ADDRESS_H_
#define TILECAST_SERVER_SECURITY_ADDRESS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace tilecast {

// Rejects addresses that gRPC would silently mishandle: it defaults a missing port to 443, wraps a
// port above 65535, and replaces the Unix socket of a running server.
absl::Status CheckListenAddress(std::string_view address);

absl::Status MakeListenError(std::string_view address, std::string_view cause);

// Whether both addresses are `unix:` paths of one file, which need not exist.
bool IsSameUnixSocket(std::string_view first, std::string_view second);

// Whether only this machine can reach it: loopback, or a Unix socket.
bool IsLocalAddress(std::string_view address);

// `address` with its port replaced by `port`. A Unix socket is returned unchanged.
std::string ReplacePort(std::string_view address, int port);

}  // namespace tilecast

#endif  // TILECAST_SERVER_SECURITY_ADDRESS_H_
