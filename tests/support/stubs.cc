#include "tests/support/stubs.h"

#include <chrono>
#include <stdexcept>
#include <thread>

#include "absl/status/status_macros.h"
#include "absl/synchronization/notification.h"
#include "core/codec/report.h"
#include "core/transport/grpc_status.h"
#include "grpc/health/v1/health.pb.h"
#include "grpcpp/generic/generic_stub.h"

namespace tilecast::test {
namespace {

namespace health = grpc::health::v1;

std::shared_ptr<grpc::Channel> CreateIsolatedChannel(
    const std::string& address, const std::shared_ptr<grpc::ChannelCredentials>& credentials,
    grpc::ChannelArguments arguments) {
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

// Writes from a second thread while this one passes each reply to `on_reply`.
template <class Request, class Reply, class ReplyCallback>
absl::Status RunBidiStream(grpc::ClientReaderWriter<Request, Reply>& stream,
                           std::span<const Request> messages, ReplyCallback on_reply) {
  std::jthread writer([&] {
    for (const Request& message : messages) {
      if (!stream.Write(message)) return;
    }
    stream.WritesDone();
  });
  for (Reply reply; stream.Read(&reply);) on_reply(reply);
  writer.join();
  return FromGrpcStatus(stream.Finish());
}

// Returns an empty response if the call fails.
template <class Response, class Request>
Response CallHealthMethod(const std::shared_ptr<grpc::Channel>& channel, const std::string& method,
                          const Request& request) {
  grpc::ClientContext context;
  const std::string path = "/grpc.health.v1.Health/" + method;
  Response response;
  absl::Notification done;
  grpc::TemplatedGenericStub<Request, Response>(channel).UnaryCall(
      &context, path, {}, &request, &response,
      [&](const grpc::Status& /*status*/) { done.Notify(); });
  done.WaitForNotification();
  return response;
}

std::string GetStatusName(const health::HealthCheckResponse& response) {
  return health::HealthCheckResponse::ServingStatus_Name(response.status());
}

}  // namespace

Stubs::Stubs(const std::string& address,
             const std::shared_ptr<grpc::ChannelCredentials>& credentials,
             const grpc::ChannelArguments& arguments)
    : channel(CreateIsolatedChannel(address, credentials, arguments)),
      tensors(v1::TensorService::NewStub(channel)),
      specs(v1::SpecService::NewStub(channel)) {}

std::string Stubs::GetHealth(const std::string& service) const {
  health::HealthCheckRequest request;
  request.set_service(service);
  return GetStatusName(CallHealthMethod<health::HealthCheckResponse>(channel, "Check", request));
}

std::map<std::string, std::string> Stubs::ListHealth() const {
  const auto response =
      CallHealthMethod<health::HealthListResponse>(channel, "List", health::HealthListRequest());
  std::map<std::string, std::string> statuses;
  for (const auto& [service, status] : response.statuses())
    statuses[service] = GetStatusName(status);
  return statuses;
}

absl::StatusOr<int64_t> Stubs::RegisterSpec(const tensorflow::BoundedTensorSpecProto& spec) const {
  grpc::ClientContext context;
  v1::RegisterSpecRequest request;
  *request.mutable_spec() = spec;
  v1::SpecSummary summary;
  ABSL_RETURN_IF_ERROR(FromGrpcStatus(specs->RegisterSpec(&context, request, &summary)));
  return summary.version();
}

absl::StatusOr<v1::ValidateResponse> Stubs::Validate(const v1::ValidateRequest& request) const {
  grpc::ClientContext context;
  v1::ValidateResponse response;
  ABSL_RETURN_IF_ERROR(FromGrpcStatus(tensors->Validate(&context, request, &response)));
  return response;
}

Outcome Stubs::Transform(const v1::TransformRequest& request, grpc::ClientContext* context) const {
  grpc::ClientContext default_context;
  const auto stream = tensors->Transform(context ? context : &default_context, request);
  Outcome outcome;
  for (v1::TransformResponse reply; stream->Read(&reply);) outcome.Add(reply);
  outcome.End(FromGrpcStatus(stream->Finish()));
  return outcome;
}

Outcome Stubs::TransformUpload(std::span<const v1::UploadRequest> messages,
                               grpc::ClientContext* context) const {
  grpc::ClientContext default_context;
  Outcome outcome;
  outcome.End(RunBidiStream(*tensors->TransformUpload(context ? context : &default_context),
                            messages,
                            [&](const v1::TransformResponse& reply) { outcome.Add(reply); }));
  return outcome;
}

std::vector<Outcome> Stubs::TransformBatch(std::span<const v1::BatchRequest> messages,
                                           grpc::ClientContext* context) const {
  std::vector<Outcome> outcomes;
  for (const v1::BatchRequest& message : messages)
    outcomes.resize(outcomes.size() + message.items_size());
  int64_t item_index = 0;
  const auto on_reply = [&](const v1::BatchResponse& reply) {
    for (const v1::BatchResult& result : reply.results()) {
      if (result.index() != item_index)
        throw std::runtime_error("a batch's results are out of order");
      Outcome& outcome = outcomes.at(item_index);
      if (result.has_error()) {
        outcome.End(FromBatchError(result.error()));
      } else {
        outcome.Add(result.response());
      }
      if (result.has_error() || outcome.last) ++item_index;
    }
  };
  grpc::ClientContext default_context;
  const absl::Status status = RunBidiStream(
      *tensors->TransformBatch(context ? context : &default_context), messages, on_reply);
  for (; item_index < std::ssize(outcomes); ++item_index) outcomes[item_index].End(status);
  return outcomes;
}

absl::Status Stubs::SendBytes(const std::string& method,
                              const std::vector<std::string>& messages) const {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(2));
  grpc::CompletionQueue queue;
  const auto call = grpc::GenericStub(channel).PrepareCall(
      &context, method.starts_with('/') ? method : "/tilecast.v1." + method, &queue);
  const auto await_success = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  call->StartCall(&queue);
  bool open = await_success();
  for (size_t i = 0; open && i < messages.size(); ++i) {
    const grpc::Slice slice(messages[i]);
    call->Write(grpc::ByteBuffer(&slice, 1), &queue);
    open = await_success();
  }
  call->WritesDone(&queue);
  await_success();
  grpc::ByteBuffer discarded;
  for (open = true; open; open = await_success()) {
    call->Read(&discarded, &queue);
  }
  grpc::Status status;
  call->Finish(&status, &queue);
  await_success();
  return FromGrpcStatus(status);
}

}  // namespace tilecast::test
