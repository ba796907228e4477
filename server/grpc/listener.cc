#include "server/grpc/listener.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "core/base/text.h"
#include "core/transport/listen_address.h"
#include "grpcpp/resource_quota.h"
#include "server/call/call.h"
#include "server/call/call_runtime.h"
#include "server/grpc/grpc_stream.h"
#include "server/security/address.h"

namespace tilecast {
namespace {

int ClampToInt(int64_t value) {
  return static_cast<int>(std::min<int64_t>(value, std::numeric_limits<int>::max()));
}

void ConfigureMemoryLimits(grpc::ServerBuilder& builder, const Limits& limits, int64_t quota,
                           bool allow_compression) {
  // gRPC's limits are a fallback. They exceed ours, so that clients get our error messages.
  builder.SetMaxReceiveMessageSize(ClampToInt(2 * limits.message_size.value));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS,
                             ClampToInt(2 * limits.streams.value + 100));
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(quota));

  // A fixed flow-control window, of which at least 256 fit the quota. By default gRPC grows it to
  // tens of megabytes, which on a busy server only lengthens the queue.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES,
                             ClampToInt(std::min(4 * kMiB, quota / 256)));
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, ClampToInt(4 * kMiB));

  // gRPC decompresses messages on arrival, outside its quota and before they can be rejected, so a
  // few kilobytes on each of many streams could allocate any amount of memory.
  for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP}) {
    builder.SetCompressionAlgorithmSupportStatus(algorithm, allow_compression);
  }
}

void ConfigureConnections(grpc::ServerBuilder& builder, absl::Duration max_age,
                          absl::Duration stall_timeout) {
  // A proxy stops reading its socket, and so answering pings, while its client pauses. The
  // connection must therefore outlast `stall_timeout`. The keepalive timeout also limits a blocked
  // write.
  const absl::Duration timeout =
      stall_timeout > absl::ZeroDuration() ? stall_timeout + absl::Seconds(20) : absl::Hours(1);
  for (const char* argument : {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, "grpc.http2.ping_timeout_ms"}) {
    builder.AddChannelArgument(argument, ClampToInt(absl::ToInt64Milliseconds(timeout)));
  }

  // Detects dead connections, and allows clients to send keepalive pings too.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);

  // A client discovers new replicas only when it reconnects. gRPC's grace period after the maximum
  // age is left infinite, so that open streams complete.
  if (max_age > absl::ZeroDuration()) {
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                               ClampToInt(absl::ToInt64Milliseconds(max_age)));
  }
}

class UnimplementedReactor final : public grpc::ServerGenericBidiReactor {
 public:
  explicit UnimplementedReactor(const std::string& cause) { Finish({grpc::UNIMPLEMENTED, cause}); }
  void OnDone() override { delete this; }
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::OpenMain(const ServerOptions& options,
                                                             const Dependencies& dependencies) {
  grpc::ServerBuilder builder;
  ConfigureMemoryLimits(builder, options.limits, dependencies.runtime.budget.transport_quota(),
                        options.allow_compression);
  ConfigureConnections(builder, options.max_connection_age, options.stall_timeout);
  std::unique_ptr<Listener> listener(new Listener(dependencies, /*is_health_only=*/false));
  ABSL_RETURN_IF_ERROR(
      listener->Open(builder, options.listen, dependencies.security.credentials()));
  return listener;
}

absl::StatusOr<std::unique_ptr<Listener>> Listener::OpenHealth(const std::string& address,
                                                               const Dependencies& dependencies) {
  constexpr int64_t kQuota = 16 * kMiB;
  Limits limits;
  limits.message_size.value = 4096;
  grpc::ServerBuilder builder;
  ConfigureMemoryLimits(builder, limits, kQuota, /*allow_compression=*/false);
  std::unique_ptr<Listener> listener(new Listener(dependencies, /*is_health_only=*/true));
  ABSL_RETURN_IF_ERROR(listener->Open(builder, address, grpc::InsecureServerCredentials()));
  return listener;
}

absl::Status Listener::Open(grpc::ServerBuilder& builder, const std::string& address,
                            const std::shared_ptr<grpc::ServerCredentials>& credentials) {
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);  // Nothing reads its counters.
  builder.RegisterCallbackGenericService(this);
  const auto addresses = transport::ResolveListenAddress(address);
  if (!addresses.ok()) return MakeListenError(address, addresses.status().message());
  int port = 0;
  for (const std::string& resolved : *addresses)
    builder.AddListeningPort(resolved, credentials, &port);
  server_ = builder.BuildAndStart();
  if (!server_) {
    return MakeListenError(address, address.starts_with("unix:")
                                        ? "the socket cannot be created there"
                                        : "it is in use, or is not an address of this machine");
  }
  address_ = ReplacePort(address, port);
  return absl::OkStatus();
}

grpc::ServerGenericBidiReactor* Listener::CreateReactor(
    grpc::GenericCallbackServerContext* context) {
  const ServiceTable::Entry* entry = dependencies_.services.FindMethod(context->method());
  if (!entry) return new UnimplementedReactor("there is no method " + QuoteText(context->method()));
  const Method& method = entry->method;
  if (is_health_only_ && (!method.is_probe || entry->required_role != Role::kAnyone)) {
    return new UnimplementedReactor("this port serves only health");
  }
  auto stream = std::make_unique<GrpcStream>(*context);
  grpc::ServerGenericBidiReactor* reactor = stream->reactor();
  const absl::StatusOr<Role> role = dependencies_.security.Authorize(
      entry->required_role, stream->FindMetadata("authorization").value_or(""));
  Call::Start(dependencies_.runtime, method.is_probe ? dependencies_.probes : dependencies_.calls,
              method, std::move(stream), role);
  return reactor;
}

void Listener::Close(absl::Duration timeout) {
  if (!server_) return;
  server_->Shutdown(absl::ToChronoTime(absl::Now() + timeout));
  server_->Wait();
}

}  // namespace tilecast
