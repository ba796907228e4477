// Creates gRPC channels and interprets their connection errors.

#ifndef TILECAST_INTERNAL_CHANNEL_H_
#define TILECAST_INTERNAL_CHANNEL_H_

#include <memory>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "core/transport/client_loop.h"
#include "grpcpp/channel.h"
#include "grpcpp/security/credentials.h"
#include "tilecast/client.h"
#include "tilecast/v1/spec_service.grpc.pb.h"
#include "tilecast/v1/tensor_service.grpc.pb.h"

namespace tilecast::client_internal {

// Round robin over the addresses that the target resolves to. Connects on first use.
struct Channel {
  Channel(const ClientOptions& options,
          const std::shared_ptr<grpc::ChannelCredentials>& credentials,
          const transport::ClientLoop& loop, bool check_health);

  grpc_connectivity_state state() const { return channel->GetState(/*try_to_connect=*/false); }

  std::shared_ptr<grpc::Channel> channel;
  std::unique_ptr<v1::TensorService::Stub> tensors;
  std::unique_ptr<v1::SpecService::Stub> specs;
};

// Whether `error` proves that the request was never sent, since no connection was available.
bool IsConnectFailure(const absl::Status& error);

// Returns the likely cause of a connection failure. gRPC reports it only in `message`.
std::optional<std::string_view> DiagnoseConnectFailure(std::string_view message, bool tls);

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_CHANNEL_H_
