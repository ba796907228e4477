#include "tilecast/internal/tensor_call.h"

#include <memory>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/codec/report.h"
#include "tilecast/internal/duplex_stream.h"
#include "tilecast/internal/verdict.h"

namespace tilecast::client_internal {

TensorCall::TensorCall(const Connection& connection, absl::Time deadline, const TensorSource& input,
                       const Pipeline& pipeline)
    : connection_(connection),
      deadline_(deadline),
      type_(input.type()),
      result_dtype_(pipeline.GetResultDtype(type_.dtype->id)),
      chunker_(input, connection),
      request_(pipeline.request()) {
  request_.set_pack_strings(type_.dtype->is_string());
}

absl::StatusOr<ResultInfo> TensorCall::Transform(TensorSink* output) {
  ABSL_RETURN_IF_ERROR(ReadFirstChunk());
  return Send(output);
}

absl::StatusOr<v1::ValidateResponse> TensorCall::Validate() {
  ABSL_RETURN_IF_ERROR(ReadFirstChunk());
  v1::ValidateResponse response;
  if (!first_chunk_.has_chunk()) {
    v1::ValidateRequest request;
    request.mutable_tensor()->Swap(request_.mutable_tensor());
    request.mutable_spec()->Swap(request_.mutable_input_spec());
    ABSL_RETURN_IF_ERROR(connection_.Call(deadline_, [&](grpc::ClientContext& context) {
      return connection_.RunUnaryAttempt(
          [&](grpc::CompletionQueue* queue) {
            return connection_.tensors().PrepareAsyncValidate(&context, request, queue);
          },
          response);
    }));
    return response;
  }

  return ToValidateResponse(Send(nullptr));
}

absl::Status TensorCall::ReadFirstChunk() {
  tensorflow::TensorProto& tensor = *request_.mutable_tensor();
  ABSL_RETURN_IF_ERROR(chunker_.Next(tensor));
  if (!chunker_.done()) first_chunk_.mutable_chunk()->Swap(&tensor);
  tensor.set_dtype(type_.dtype->id);
  tensor.mutable_tensor_shape()->Clear();
  WriteShape(type_.shape, *tensor.mutable_tensor_shape());
  return absl::OkStatus();
}

absl::StatusOr<ResultInfo> TensorCall::Send(TensorSink* output) {
  request_.set_validate_only(output == nullptr);
  const int64_t second_chunk_offset = chunker_.offset();
  std::unique_ptr<ResultReceiver> receiver;
  const auto attempt = [&](grpc::ClientContext& context) {
    receiver = std::make_unique<ResultReceiver>(result_dtype_, output);
    return first_chunk_.has_chunk() ? Upload(context, *receiver)
                                    : SendSingleMessage(context, *receiver);
  };
  const auto rewind = [&](const absl::Status& /*error*/) {
    const bool has_irreversible_output = output && receiver->started() && !output->restartable();
    return !has_irreversible_output && chunker_.Rewind(second_chunk_offset);
  };
  ABSL_RETURN_IF_ERROR(connection_.Call(deadline_, attempt, rewind));
  return receiver->Finish();
}

absl::Status TensorCall::SendSingleMessage(grpc::ClientContext& context, ResultReceiver& receiver) {
  EventQueue events(connection_.loop());
  const auto stream =
      connection_.tensors().AsyncTransform(&context, request_, events.queue(), this);
  absl::Status local_status;
  for (bool open = events.Next().ok; open && local_status.ok();) {
    v1::TransformResponse response;
    stream->Read(&response, this);
    open = events.Next().ok;
    if (open) local_status = receiver.Receive(response);
  }
  if (!local_status.ok()) context.TryCancel();
  grpc::Status server_status;
  stream->Finish(&server_status, this);
  events.Next();
  return local_status.ok() ? ConvertServerStatus(server_status) : local_status;
}

absl::Status TensorCall::Upload(grpc::ClientContext& context, ResultReceiver& receiver) {
  v1::UploadRequest message;
  *message.mutable_header() = request_;
  int64_t sent = 0;
  const auto produce = [&]() -> absl::StatusOr<const v1::UploadRequest*> {
    if (++sent <= 2) return sent == 1 ? &message : &first_chunk_;
    if (chunker_.done()) return nullptr;
    ABSL_RETURN_IF_ERROR(chunker_.Next(*message.mutable_chunk()));
    return &message;
  };
  const auto consume = [&](const v1::TransformResponse& response) {
    return receiver.Receive(response);
  };
  EventQueue events(connection_.loop());
  const auto stream = connection_.tensors().PrepareAsyncTransformUpload(&context, events.queue());
  return RunDuplexStream(*stream, context, events, produce, consume);
}

}  // namespace tilecast::client_internal
