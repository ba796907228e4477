// Connects the messages of TensorService to the engine.

#ifndef TILECAST_SERVER_GRPC_TRANSFORM_JOB_H_
#define TILECAST_SERVER_GRPC_TRANSFORM_JOB_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/codec/tensor_proto_reader.h"
#include "core/engine/executor.h"
#include "core/engine/planner.h"
#include "core/spec/catalog_snapshot.h"
#include "server/grpc/response_encoder.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast {

// What a job is planned against. It is not used after planning.
struct JobPolicy {
  CatalogSnapshot catalog;
  const EngineLimits& limits;
  bool require_spec = false;
};

// One tensor, whichever call carries it. For one thread at a time.
class TransformJob {
 public:
  // Each starts a new job in place of any earlier one. The first two borrow the request's tensor.
  absl::Status Start(const v1::TransformRequest& request, const JobPolicy& policy);
  absl::Status StartValidation(const v1::ValidateRequest& request, const JobPolicy& policy);
  absl::Status StartUpload(const v1::TransformRequest& header, const JobPolicy& policy);

  // Releases the job's memory.
  void Reset();
  bool is_started() const { return executor_.has_value(); }

  // The rest REQUIRES: is_started().

  // For an upload, after kNeedsInput. `chunk` is borrowed until the next kNeedsInput.
  absl::Status AddChunk(const tensorflow::TensorProto& chunk);
  absl::Status CloseInput() { return executor_->CloseInput(); }

  // As Executor::RunSlice. `response` is empty, and is to be sent if it then has a `shape`.
  absl::StatusOr<Executor::Progress> RunSlice(v1::TransformResponse& response);

  // The memory that the next slice needs, apart from the borrowed message.
  int64_t EstimateMemory() const {
    return executor_->EstimateMemory() + format_.EstimateMemory(*executor_);
  }

  const Executor& executor() const { return *executor_; }

 private:
  template <class Request>
  absl::Status OpenTensor(const Request& request);
  absl::Status SetFormat(const v1::TransformRequest& request);
  absl::Status StartExecutor(const PlanRequest& request, const TensorType& input,
                             const JobPolicy& policy);

  ResponseFormat format_;
  std::optional<TensorProtoReader> reader_;  // Of the whole tensor, or of the latest chunk.
  std::optional<Executor> executor_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_TRANSFORM_JOB_H_
