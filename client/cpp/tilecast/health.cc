// A separate object file: only a program that calls Health() links this copy of the health schema,
// so a program with its own copy gets no duplicate symbols.

#include "absl/strings/str_cat.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/generic/generic_stub.h"
#include "tilecast/client.h"
#include "tilecast/internal/connection.h"

namespace tilecast {

absl::Status Client::Health() const {
  using grpc::health::v1::HealthCheckRequest;
  using grpc::health::v1::HealthCheckResponse;
  return connection_->Call(ComputeDeadline(), [&](grpc::ClientContext& context) {
    grpc::TemplatedGenericStub<HealthCheckRequest, HealthCheckResponse> stub(
        connection_->without_health_check().channel);
    HealthCheckResponse response;
    const auto prepare = [&](grpc::CompletionQueue* queue) {
      return stub.PrepareUnaryCall(&context, "/grpc.health.v1.Health/Check", {}, queue);
    };
    absl::Status status = connection_->RunUnaryAttempt(prepare, response);
    if (!status.ok() || response.status() == HealthCheckResponse::SERVING) return status;
    return absl::UnavailableError(absl::StrCat(
        "the health status is ", HealthCheckResponse::ServingStatus_Name(response.status())));
  });
}

}  // namespace tilecast
