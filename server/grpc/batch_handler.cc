#include "server/grpc/batch_handler.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "server/grpc/transform_job.h"

namespace tilecast {
namespace {

using google::protobuf::Arena;

// A step packs results until they take this much memory, which also bounds its duration.
constexpr int64_t kStepBytes = int64_t{2} << 20;
// The memory of a result apart from its values, and for each dimension of its two shapes.
constexpr int64_t kResultBytes = 768;
constexpr int64_t kDimensionBytes = 128;
// An item that needs more memory or work than this gets steps of its own.
constexpr int64_t kSmallItemBytes = int64_t{256} << 10;

class BatchHandler final : public TensorHandler<v1::BatchRequest> {
 public:
  using TensorHandler::TensorHandler;

  absl::Status OnHalfClose() override {
    is_closed_ = true;
    return absl::OkStatus();
  }

  int64_t EstimateMemory() const override {
    if (job_.is_started()) return job_.EstimateMemory();
    return std::min(CountRemainingItems() * kSmallItemBytes, kStepBytes + kSmallItemBytes);
  }

  absl::Status OnMemoryUnavailable(absl::Status cause) override {
    if (!job_.is_started()) return cause;
    job_.Reset();
    memory_error_ = std::move(cause);
    return absl::OkStatus();
  }

  absl::StatusOr<StepResult> RunStep(Arena& arena) override {
    if (is_closed_) return StepResult{nullptr, NextAction::kFinish};
    auto& reply = *Arena::Create<v1::BatchResponse>(&arena);
    if (!memory_error_.ok()) {
      FailItem(std::exchange(memory_error_, absl::OkStatus()), reply);
    } else if (job_.is_started()) {
      RunSlice(reply);
    } else {
      RunSmallItems(reply);
    }
    return StepResult{reply.results().empty() ? nullptr : &reply,
                      CountRemainingItems() > 0 ? NextAction::kRunStep : NextAction::kReadRequest};
  }

  bool is_idle() const override { return true; }

 private:
  absl::Status Accept(v1::BatchRequest& request) override {
    ABSL_RETURN_IF_ERROR(limits().batch_items.Check(request.items_size()));
    request_ = &request;
    first_index_ = index_;
    end_index_ = index_ + request.items_size();
    return absl::OkStatus();
  }

  int64_t CountRemainingItems() const { return end_index_ - index_; }

  // Stops at the first large item, which it leaves started in `job_`.
  void RunSmallItems(v1::BatchResponse& reply) {
    const JobPolicy policy = GetPolicy();
    for (int64_t used_bytes = 0; used_bytes < kStepBytes && CountRemainingItems() > 0;) {
      const v1::TransformRequest& item = request_->items(static_cast<int>(index_ - first_index_));
      if (const absl::Status status = job_.Start(item, policy); !status.ok()) {
        FailItem(status, reply);
      } else {
        const int64_t job_bytes =
            std::max(job_.EstimateMemory(), job_.executor().EstimateWorkBytes());
        if (job_bytes > kSmallItemBytes) return;
        used_bytes += job_bytes + kDimensionBytes * std::ssize(job_.executor().plan().output.shape);
        while (job_.is_started()) RunSlice(reply);
      }
      const v1::BatchResult& result = *reply.results().rbegin();
      used_bytes +=
          kResultBytes + (result.has_error() ? static_cast<int64_t>(4 * result.ByteSizeLong()) : 0);
    }
  }

  void RunSlice(v1::BatchResponse& reply) {
    v1::BatchResult& result = *reply.add_results();
    result.set_index(index_);
    const absl::StatusOr<Executor::Progress> progress = job_.RunSlice(*result.mutable_response());
    if (!result.response().has_shape()) reply.mutable_results()->RemoveLast();
    if (!progress.ok()) {
      FailItem(progress.status(), reply);
    } else if (*progress == Executor::Progress::kFailedCheck) {
      const CheckFailure failure = job_.executor().failure();
      metrics().CountFailedCheck(failure.report);
      *FailItem(failure.status, reply).mutable_report() = failure.report;
    } else if (*progress == Executor::Progress::kDone) {
      FinishItem();
    }
  }

  v1::Error& FailItem(const absl::Status& status, v1::BatchResponse& reply) {
    v1::BatchResult& result = *reply.add_results();
    result.set_index(index_);
    result.mutable_error()->set_code(status.raw_code());
    result.mutable_error()->set_message(status.message());
    FinishItem();
    return *result.mutable_error();
  }

  void FinishItem() {
    job_.Reset();
    ++index_;
  }

  const v1::BatchRequest* request_ = nullptr;
  // Counted over the whole stream: the request's first item, the current item, and the request's
  // end.
  int64_t first_index_ = 0;
  int64_t index_ = 0;
  int64_t end_index_ = 0;
  TransformJob job_;           // Of the current item.
  absl::Status memory_error_;  // Of the current item.
  bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<Handler> CreateBatchHandler(const TensorServiceState& state,
                                            const CallContext& context) {
  return std::make_unique<BatchHandler>(state, context);
}

}  // namespace tilecast
