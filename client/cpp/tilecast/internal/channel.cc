#include "tilecast/internal/channel.h"

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "grpcpp/create_channel.h"
#include "tilecast/internal/address.h"

namespace tilecast::client_internal {
namespace {

// The error of gRPC's round_robin policy when it has no connection to pick.
constexpr std::string_view kNoConnectionMessage = "connections to all backends failing";

grpc::ChannelArguments MakeChannelArguments(const ClientOptions& options,
                                            std::shared_ptr<transport::EventEngine> engine,
                                            bool check_health) {
  grpc::ChannelArguments arguments;
  arguments.SetPointerWithVtable(GRPC_ARG_EVENT_ENGINE, &engine,
                                 grpc_event_engine::experimental::grpc_event_engine_arg_vtable());

  arguments.SetServiceConfigJSON(
      absl::StrCat(R"({"loadBalancingConfig": [{"round_robin": {}}])",
                   check_health ? R"(, "healthCheckConfig": {"serviceName": ""}})" : "}"));
  arguments.SetMaxReceiveMessageSize(-1);        // A spec's bounds or one string can pass 4 MiB.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);  // Connection::Call also replays uploads.
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // No sharing between channels.

  // Match the backoff of Connection::Call. gRPC would wait from one second to two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS,
                   5000);  // gRPC uses this as the connect timeout.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);

  // Detects an unresponsive server.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  arguments.SetInt("grpc.http2.ping_timeout_ms", 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);

  // gRPC would send even local targets to the proxy that `http_proxy` names.
  if (IsLocalTarget(options.address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);

  const std::vector<std::string_view> addresses = SplitAddressList(options.address);
  if (options.tls && !options.tls->server_name.empty()) {
    arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, options.tls->server_name);
  } else if (!addresses.empty()) {  // gRPC would take the whole list for the server's name.
    arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, std::string(addresses.front()));
  }
  return arguments;
}

}  // namespace

Channel::Channel(const ClientOptions& options,
                 const std::shared_ptr<grpc::ChannelCredentials>& credentials,
                 const transport::ClientLoop& loop, bool check_health)
    : channel(
          grpc::CreateCustomChannel(options.address, credentials,
                                    MakeChannelArguments(options, loop.engine(), check_health))),
      tensors(v1::TensorService::NewStub(channel)),
      specs(v1::SpecService::NewStub(channel)) {}

bool IsConnectFailure(const absl::Status& error) {
  return absl::IsUnavailable(error) && absl::StrContains(error.message(), kNoConnectionMessage);
}

std::optional<std::string_view> DiagnoseConnectFailure(std::string_view message, bool tls) {
  const auto contains = [&](auto... substrings) {
    return (absl::StrContainsIgnoreCase(message, substrings) || ...);
  };
  if (!contains(kNoConnectionMessage)) return std::nullopt;
  if (contains("backend unhealthy")) return "it is draining";
  if (contains("wrong_version_number", "wrong version number")) {
    return "the server appears to use plaintext, not TLS";
  }
  if (contains("peer name", "hostname verification")) {
    return "its certificate is for another server name";
  }
  if (contains("certificate verify failed", "certificate_verify_failed")) {
    return "its certificate has expired or is not from a trusted CA";
  }
  if (!contains("socket closed", "connection reset", "broken pipe", "end of tcp stream", "alert")) {
    return std::nullopt;
  }
  if (!tls) return "the server closed the connection, and may expect TLS";
  return contains("handshake") && !contains("alert")
             ? "the server closed the connection, and may use plaintext, not TLS"
             : "the server closed the connection, and may need a trusted client certificate";
}

}  // namespace tilecast::client_internal
