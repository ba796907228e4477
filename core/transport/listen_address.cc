#include "core/transport/listen_address.h"

#include <algorithm>
#include <cstdint>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "boost/asio/io_context.hpp"
#include "boost/asio/ip/tcp.hpp"
#include "core/transport/socket.h"

namespace tilecast::transport {
namespace {

using asio::ip::tcp;

absl::StatusOr<std::vector<asio::ip::address>> ResolveHost(asio::io_context& context,
                                                           std::string_view host) {
  // Clients may use either address, whatever /etc/hosts says (RFC 6761).
  if (host == "localhost") {
    return std::vector<asio::ip::address>{asio::ip::address_v4::loopback(),
                                          asio::ip::address_v6::loopback()};
  }
  ErrorCode error;
  std::vector<asio::ip::address> ips;
  for (const auto& entry :
       tcp::resolver(context).resolve(host, "", tcp::resolver::passive, error)) {
    const asio::ip::address ip = entry.endpoint().address();
    if (!std::ranges::contains(ips, ip)) ips.push_back(ip);
  }
  if (error) return absl::NotFoundError("the host name does not resolve: " + error.message());
  return ips;
}

// Binds each of `ips` briefly, to find those that this machine has. The first chooses a `port` of
// 0.
absl::StatusOr<std::vector<std::string>> ProbeAddresses(asio::io_context& context,
                                                        const std::vector<asio::ip::address>& ips,
                                                        uint16_t port) {
  std::vector<std::string> addresses;
  for (const asio::ip::address& ip : ips) {
    const tcp::endpoint endpoint(ip, port);
    tcp::acceptor acceptor(context);
    ErrorCode error;
    acceptor.open(endpoint.protocol(), error);
    if (!error) acceptor.set_option(tcp::acceptor::reuse_address(true), error);
    if (!error) acceptor.bind(endpoint, error);
    if (!error) port = acceptor.local_endpoint(error).port();
    if (error == std::errc::address_not_available ||
        error == std::errc::address_family_not_supported) {
      continue;
    }
    addresses.push_back(ip.is_v6() ? absl::StrCat("[", ip.to_string(), "]:", port)
                                   : absl::StrCat(ip.to_string(), ":", port));
    if (error == std::errc::address_in_use) {
      return absl::AlreadyExistsError(addresses.back() + " is in use");
    }
    if (error) return absl::FailedPreconditionError(addresses.back() + ": " + error.message());
  }
  if (addresses.empty()) return absl::NotFoundError("the host has no address on this machine");
  return addresses;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ResolveListenAddress(std::string_view address) {
  const size_t colon = address.rfind(':');
  const std::string_view host = address.substr(0, colon);
  ErrorCode not_numeric;
  asio::ip::make_address(host, not_numeric);
  if (!not_numeric || host.starts_with('[') || address.starts_with("unix:")) {
    return std::vector{std::string(address)};
  }
  uint16_t port = 0;
  if (!absl::SimpleAtoi(address.substr(colon + 1), &port)) {
    return absl::InvalidArgumentError("expected HOST:PORT, with a port up to 65535");
  }
  asio::io_context context;
  ABSL_ASSIGN_OR_RETURN(const std::vector<asio::ip::address> ips, ResolveHost(context, host));
  absl::StatusOr<std::vector<std::string>> addresses = ProbeAddresses(context, ips, port);
  // A port that is free on the first address may be in use on another.
  constexpr int kMaxRetries = 10;
  for (int i = 0; i < kMaxRetries && port == 0 && absl::IsAlreadyExists(addresses.status()); ++i) {
    addresses = ProbeAddresses(context, ips, port);
  }
  return addresses;
}

}  // namespace tilecast::transport
