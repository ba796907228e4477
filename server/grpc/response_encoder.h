// Encodes the chunks of a result as TransformResponses.

#ifndef TILECAST_SERVER_GRPC_RESPONSE_ENCODER_H_
#define TILECAST_SERVER_GRPC_RESPONSE_ENCODER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "core/engine/executor.h"
#include "core/tensor/tensor_sink.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast {

// How a request asks for the values of its result.
struct ResponseFormat {
  // Whether the elements are rewritten, as typed fields and strings are, instead of shared.
  bool NeedsEncoding(const Dtype& dtype) const { return is_typed || dtype.is_string(); }

  // The most elements that one response carries.
  int64_t GetMaxChunkCount(const Dtype& dtype) const;

  // The memory that responses take, in addition to the executor's own.
  int64_t EstimateMemory(const Executor& executor) const;

  bool is_typed = false;
  bool packs_strings = false;
};

// Writes one chunk to `response`. Strings that are not packed appear in its `tensor` only once it
// has been serialized and parsed.
class ResponseEncoder final : public TensorSink {
 public:
  // Borrows `plan` and `response`, which is empty.
  ResponseEncoder(const Plan& plan, ResponseFormat format, v1::TransformResponse& response)
      : plan_(plan), format_(format), response_(response) {}

  absl::Status Start(const TensorType& /*type*/) override { return absl::OkStatus(); }
  absl::Status Write(int64_t offset, const TensorReader& chunk) override;

  // Sets every field but `tensor`.
  void WriteHeader(int64_t offset, bool is_last);

 private:
  const Plan& plan_;
  ResponseFormat format_;
  v1::TransformResponse& response_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_RESPONSE_ENCODER_H_
