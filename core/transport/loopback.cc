#include "core/transport/loopback.h"

#include <arpa/inet.h>

#include <string>

namespace tilecast {

bool IsLoopback(std::string_view address) {
  const size_t colon = address.find_last_not_of("0123456789");
  const bool has_port = colon != std::string_view::npos && address[colon] == ':';
  const std::string host(has_port ? address.substr(0, colon) : address);
  in_addr ip{};
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &ip) == 1);
}

}  // namespace tilecast
