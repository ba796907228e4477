// Converts statuses at the gRPC boundary. Payloads travel as the standard status details.

#ifndef TILECAST_CORE_TRANSPORT_GRPC_STATUS_H_
#define TILECAST_CORE_TRANSPORT_GRPC_STATUS_H_

#include "absl/status/status.h"
#include "grpcpp/support/status.h"

namespace tilecast {

grpc::Status ToGrpcStatus(const absl::Status& status);
absl::Status FromGrpcStatus(const grpc::Status& status);

}  // namespace tilecast

#endif  // TILECAST_CORE_TRANSPORT_GRPC_STATUS_H_
