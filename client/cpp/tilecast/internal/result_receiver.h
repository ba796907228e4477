// Verifies that the responses of a call form one complete result.

#ifndef TILECAST_INTERNAL_RESULT_RECEIVER_H_
#define TILECAST_INTERNAL_RESULT_RECEIVER_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "tilecast/client.h"

namespace tilecast::client_internal {

// An unexpected response is DATA_LOSS, and never reaches the sink.
class ResultReceiver {
 public:
  // Expects a result of `dtype`, or with a null `sink` the reply to `validate_only`.
  ResultReceiver(tensorflow::DataType dtype, TensorSink* sink) : dtype_(dtype), sink_(sink) {}

  absl::Status Receive(const v1::TransformResponse& response);

  bool started() const { return info_.type.dtype != nullptr; }
  bool complete() const { return complete_; }

  // REQUIRES: the stream ended with OK.
  absl::StatusOr<ResultInfo> Finish() const;

 private:
  absl::Status ReadHeader(const v1::TransformResponse& response);
  absl::Status CheckChunk(const v1::TransformResponse& response, const TensorType& chunk) const;

  tensorflow::DataType dtype_;
  TensorSink* sink_;
  ResultInfo info_;
  int64_t received_count_ = 0;
  bool complete_ = false;
};

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_RESULT_RECEIVER_H_
