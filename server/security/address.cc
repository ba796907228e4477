#include "server/security/address.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <limits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "core/transport/loopback.h"

namespace tilecast {
namespace {

bool HasListener(std::string_view socket_path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  socket_path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  const bool is_connected =
      connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0;
  close(probe);
  return is_connected;
}

// Resolves ".", ".." and symbolic links. Returns `path` if that fails, in which case so does
// bind().
std::filesystem::path ResolvePath(const std::filesystem::path& path) {
  std::error_code error;
  const auto resolved = std::filesystem::weakly_canonical("." / path, error);
  return error ? path : resolved;
}

}  // namespace

absl::Status MakeListenError(std::string_view address, std::string_view cause) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot listen on ", QuoteText(address), ": ", cause));
}

absl::Status CheckListenAddress(std::string_view address) {
  if (std::string_view path = address; absl::ConsumePrefix(&path, "unix:")) {
    return HasListener(path) ? MakeListenError(address, "the socket is in use") : absl::OkStatus();
  }
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon != std::string_view::npos && colon > 0 &&
      absl::SimpleAtoi(address.substr(colon + 1), &port) &&
      port <= std::numeric_limits<uint16_t>::max()) {
    return absl::OkStatus();
  }
  return MakeListenError(address, "expected HOST:PORT, with a port up to 65535, or unix:PATH");
}

bool IsSameUnixSocket(std::string_view first, std::string_view second) {
  return absl::ConsumePrefix(&first, "unix:") && absl::ConsumePrefix(&second, "unix:") &&
         ResolvePath(first) == ResolvePath(second);
}

bool IsLocalAddress(std::string_view address) {
  return address.starts_with("unix:") || IsLoopback(address);
}

std::string ReplacePort(std::string_view address, int port) {
  if (address.starts_with("unix:")) return std::string(address);
  return absl::StrCat(address.substr(0, address.rfind(':') + 1), port);
}

}  // namespace tilecast
