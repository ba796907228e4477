// The SpecService calls of Client.

#include <memory>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/base/text.h"
#include "tilecast/client.h"
#include "tilecast/internal/connection.h"

namespace tilecast {
namespace {

using SpecStub = v1::SpecService::Stub;

template <class Request, class Response>
using Prepare = std::unique_ptr<grpc::ClientAsyncResponseReader<Response>> (SpecStub::*)(
    grpc::ClientContext*, const Request&, grpc::CompletionQueue*);

template <class Request, class Response>
absl::StatusOr<Response> CallRegistry(const client_internal::Connection& connection,
                                      absl::Time deadline, Prepare<Request, Response> method,
                                      const Request& request, auto... prepare_replay) {
  Response response;
  const auto attempt = [&](grpc::ClientContext& context) {
    const auto prepare = [&](grpc::CompletionQueue* queue) {
      return (connection.specs().*method)(&context, request, queue);
    };
    return connection.RunUnaryAttempt(prepare, response);
  };
  ABSL_RETURN_IF_ERROR(connection.Call(deadline, attempt, prepare_replay...));
  return response;
}

}  // namespace

absl::StatusOr<v1::SpecSummary> Client::RegisterSpec(
    const tensorflow::BoundedTensorSpecProto& spec) const {
  v1::RegisterSpecRequest request;
  *request.mutable_spec() = spec;
  return CallRegistry(*connection_, ComputeDeadline(), &SpecStub::PrepareAsyncRegisterSpec,
                      request);
}

absl::StatusOr<v1::Spec> Client::GetSpec(std::string_view name, int64_t version) const {
  v1::GetSpecRequest request;
  request.set_name(name);
  request.set_version(version);
  return CallRegistry(*connection_, ComputeDeadline(), &SpecStub::PrepareAsyncGetSpec, request);
}

absl::StatusOr<std::vector<v1::SpecSummary>> Client::ListSpecs() const {
  constexpr int kMaxPageSize = 1000;
  const absl::Time deadline = ComputeDeadline();
  std::vector<v1::SpecSummary> specs;
  v1::ListSpecsRequest request;
  request.set_page_size(kMaxPageSize);
  do {
    ABSL_ASSIGN_OR_RETURN(
        const v1::ListSpecsResponse page,
        CallRegistry(*connection_, deadline, &SpecStub::PrepareAsyncListSpecs, request));
    specs.insert(specs.end(), page.specs().begin(), page.specs().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return specs;
}

absl::Status Client::DeleteSpec(std::string_view name) const {
  v1::DeleteSpecRequest request;
  request.set_name(name);
  // A replay of a delete that took effect would remove a spec registered in the meantime.
  const auto had_no_effect = [](const absl::Status& error) {
    return client_internal::IsConnectFailure(error) || absl::IsUnauthenticated(error) ||
           error.message().contains("the registry cannot be changed: ");  // See docs/specs.md.
  };
  absl::Status status = CallRegistry(*connection_, ComputeDeadline(),
                                     &SpecStub::PrepareAsyncDeleteSpec, request, had_no_effect)
                            .status();
  if (!absl::IsUnavailable(status) || had_no_effect(status)) return status;
  return AnnotateStatus("the delete may have taken effect, so it was not replayed", status);
}

}  // namespace tilecast
