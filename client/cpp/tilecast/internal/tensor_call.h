// Runs Transform or Validate for one tensor.

#ifndef TILECAST_INTERNAL_TENSOR_CALL_H_
#define TILECAST_INTERNAL_TENSOR_CALL_H_

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "tilecast/client.h"
#include "tilecast/internal/chunker.h"
#include "tilecast/internal/connection.h"
#include "tilecast/internal/result_receiver.h"

namespace tilecast::client_internal {

// Sends an input that fits one chunk in one message, and uploads any other. Single-use.
class TensorCall {
 public:
  TensorCall(const Connection& connection, absl::Time deadline, const TensorSource& input,
             const Pipeline& pipeline);

  // With a null `output`, asks for `validate_only`.
  absl::StatusOr<ResultInfo> Transform(TensorSink* output);

  // Checks against the pipeline's input spec.
  absl::StatusOr<v1::ValidateResponse> Validate();

 private:
  absl::Status ReadFirstChunk();
  absl::StatusOr<ResultInfo> Send(TensorSink* output);
  absl::Status SendSingleMessage(grpc::ClientContext& context, ResultReceiver& receiver);
  absl::Status Upload(grpc::ClientContext& context, ResultReceiver& receiver);

  const Connection& connection_;
  absl::Time deadline_;
  const TensorType& type_;
  tensorflow::DataType result_dtype_;
  Chunker chunker_;  // Declared before the messages, since its destructor waits for theirs.
  v1::TransformRequest request_;
  // Set only for an upload. Retained, so that a failed connect can be retried even for a pipe.
  v1::UploadRequest first_chunk_;
};

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_TENSOR_CALL_H_
