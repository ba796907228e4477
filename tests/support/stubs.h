// Calls a server through gRPC's stock stubs, on gRPC's default settings.

#ifndef TILECAST_TESTS_SUPPORT_STUBS_H_
#define TILECAST_TESTS_SUPPORT_STUBS_H_

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "grpcpp/grpcpp.h"
#include "tests/support/outcome.h"
#include "tilecast/v1/spec_service.grpc.pb.h"
#include "tilecast/v1/tensor_service.grpc.pb.h"

namespace tilecast::test {

// Uses its own connection. Thread-safe. A call without a `context` gets a default one.
struct Stubs {
  explicit Stubs(const std::string& address,
                 const std::shared_ptr<grpc::ChannelCredentials>& credentials =
                     grpc::InsecureChannelCredentials(),
                 const grpc::ChannelArguments& arguments = {});

  // "SERVING", "NOT_SERVING", or "UNKNOWN" if the call fails.
  std::string GetHealth(const std::string& service = "") const;

  // The result of Health/List: each status by service name. Empty if the call fails.
  std::map<std::string, std::string> ListHealth() const;

  // Returns the version.
  absl::StatusOr<int64_t> RegisterSpec(const tensorflow::BoundedTensorSpecProto& spec) const;
  absl::StatusOr<v1::ValidateResponse> Validate(const v1::ValidateRequest& request) const;

  Outcome Transform(const v1::TransformRequest& request,
                    grpc::ClientContext* context = nullptr) const;
  Outcome TransformUpload(std::span<const v1::UploadRequest> messages,
                          grpc::ClientContext* context = nullptr) const;

  // An outcome for each item. Items without a result have the stream's status.
  std::vector<Outcome> TransformBatch(std::span<const v1::BatchRequest> messages,
                                      grpc::ClientContext* context = nullptr) const;

  // Sends raw `messages` to a method such as "TensorService/Transform", or to a full path, and
  // returns the final status.
  absl::Status SendBytes(const std::string& method, const std::vector<std::string>& messages) const;

  std::shared_ptr<grpc::Channel> channel;
  std::unique_ptr<v1::TensorService::Stub> tensors;
  std::unique_ptr<v1::SpecService::Stub> specs;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_STUBS_H_
