#include "server/grpc/tensor_handlers.h"

#include "absl/status/status_macros.h"
#include "core/codec/report.h"
#include "server/grpc/transform_job.h"

namespace tilecast {
namespace {

using google::protobuf::Arena;
using Progress = Executor::Progress;

// A call that consists of one job.
template <class Request>
class JobHandler : public TensorHandler<Request> {
 public:
  using TensorHandler<Request>::TensorHandler;

  int64_t EstimateMemory() const final { return job_.is_started() ? job_.EstimateMemory() : 0; }

  absl::StatusOr<Handler::StepResult> RunStep(Arena& arena) final {
    using enum Handler::NextAction;
    if (!job_.is_started()) return absl::InvalidArgumentError("the upload ended before its header");
    auto& response = *Arena::Create<v1::TransformResponse>(&arena);
    ABSL_ASSIGN_OR_RETURN(const Progress progress, job_.RunSlice(response));
    if (progress == Progress::kNeedsInput) return Handler::StepResult{nullptr, kReadRequest};
    if (progress == Progress::kWorking) {
      return Handler::StepResult{response.has_shape() ? &response : nullptr, kRunStep};
    }
    const CheckFailure* failure =
        progress == Progress::kFailedCheck ? &job_.executor().failure() : nullptr;
    if (failure != nullptr) this->metrics().CountFailedCheck(failure->report);
    ABSL_ASSIGN_OR_RETURN(const google::protobuf::Message* reply, MakeLastReply(response, failure));
    return Handler::StepResult{reply, kFinish};
  }

 protected:
  TransformJob job_;

 private:
  // `failure` is null if the job succeeded with `response`.
  virtual absl::StatusOr<const google::protobuf::Message*> MakeLastReply(
      v1::TransformResponse& response, const CheckFailure* failure) const {
    if (failure != nullptr) return MakeStatusForWire(failure->status, failure->report);
    return &response;
  }
};

class TransformHandler final : public JobHandler<v1::TransformRequest> {
 public:
  using JobHandler::JobHandler;

 private:
  absl::Status Accept(v1::TransformRequest& request) override {
    return job_.Start(request, GetPolicy());
  }
};

class UploadHandler final : public JobHandler<v1::UploadRequest> {
 public:
  using JobHandler::JobHandler;

  absl::Status OnHalfClose() override {
    return job_.is_started() ? job_.CloseInput() : absl::OkStatus();
  }

 private:
  absl::Status Accept(v1::UploadRequest& request) override {
    if (job_.is_started()) {
      if (request.has_chunk()) return job_.AddChunk(request.chunk());
      return absl::InvalidArgumentError("after its header, an upload has only chunks");
    }
    if (request.has_header()) return job_.StartUpload(request.header(), GetPolicy());
    return absl::InvalidArgumentError("an upload must begin with its header");
  }
};

// A failed check is its reply, not its error.
class ValidateHandler final : public JobHandler<v1::ValidateRequest> {
 public:
  using JobHandler::JobHandler;

 private:
  absl::Status Accept(v1::ValidateRequest& request) override {
    return job_.StartValidation(request, GetPolicy());
  }

  absl::StatusOr<const google::protobuf::Message*> MakeLastReply(
      v1::TransformResponse& response, const CheckFailure* failure) const override {
    auto* verdict = Arena::Create<v1::ValidateResponse>(response.GetArena());
    FillValidateResponse(response.input_spec_version(), failure ? &failure->report : nullptr,
                         *verdict);
    return verdict;
  }
};

}  // namespace

std::unique_ptr<Handler> CreateTransformHandler(const TensorServiceState& state,
                                                const CallContext& context) {
  return std::make_unique<TransformHandler>(state, context);
}

std::unique_ptr<Handler> CreateUploadHandler(const TensorServiceState& state,
                                             const CallContext& context) {
  return std::make_unique<UploadHandler>(state, context);
}

std::unique_ptr<Handler> CreateValidateHandler(const TensorServiceState& state,
                                               const CallContext& context) {
  return std::make_unique<ValidateHandler>(state, context);
}

}  // namespace tilecast
