#include "tilecast/internal/result_receiver.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace tilecast::client_internal {
namespace {

absl::Status MakeIncompleteResultError(const auto&... reason) {
  return absl::DataLossError(
      absl::StrCat("the server's reply is not a complete result: ", reason...));
}

}  // namespace

absl::Status ResultReceiver::Receive(const v1::TransformResponse& response) {
  if (complete_) return MakeIncompleteResultError("a message came after the last");
  const bool first = !started();
  if (const absl::Status status = ReadHeader(response); !status.ok()) {
    return MakeIncompleteResultError(status.message());
  }
  if (sink_) {
    const absl::StatusOr<TensorProtoReader> chunk = TensorProtoReader::Open(response.tensor());
    if (!chunk.ok()) return MakeIncompleteResultError(chunk.status().message());
    ABSL_RETURN_IF_ERROR(CheckChunk(response, chunk->type()));
    if (first) ABSL_RETURN_IF_ERROR(sink_->Start(info_.type));
    ABSL_RETURN_IF_ERROR(sink_->Write(received_count_, *chunk));
    received_count_ += chunk->type().count;
  }
  complete_ = response.last();
  return absl::OkStatus();
}

absl::Status ResultReceiver::ReadHeader(const v1::TransformResponse& response) {
  ABSL_ASSIGN_OR_RETURN(Shape shape, ReadShape(response.shape()));
  if (started()) {
    return shape == info_.type.shape ? absl::OkStatus()
                                     : absl::DataLossError("the shape changed between messages");
  }
  ABSL_ASSIGN_OR_RETURN(const Dtype* dtype, LookUpDtype(dtype_));
  ABSL_ASSIGN_OR_RETURN(info_.type, TensorType::Of(*dtype, std::move(shape)));
  info_.input_spec_version = response.input_spec_version();
  info_.output_spec_version = response.output_spec_version();
  return absl::OkStatus();
}

absl::Status ResultReceiver::CheckChunk(const v1::TransformResponse& response,
                                        const TensorType& chunk) const {
  const TensorType& result_type = info_.type;
  if (chunk.dtype != result_type.dtype) {
    return MakeIncompleteResultError("a chunk has dtype ", chunk.dtype->name, ", not ",
                                     result_type.dtype->name);
  }
  if (response.offset() != received_count_) {
    return MakeIncompleteResultError("a chunk starts at element ", response.offset(), ", not ",
                                     received_count_);
  }
  const int64_t remaining_count = result_type.count - received_count_;
  if (chunk.count > remaining_count || (response.last() && chunk.count < remaining_count)) {
    return MakeIncompleteResultError("a chunk has ", chunk.count, " elements where ",
                                     remaining_count, " remain");
  }
  return absl::OkStatus();
}

absl::StatusOr<ResultInfo> ResultReceiver::Finish() const {
  if (!complete_) return MakeIncompleteResultError("the stream ended before its last message");
  return info_;
}

}  // namespace tilecast::client_internal
