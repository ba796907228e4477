// Client::TransformBatch.

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "tilecast/client.h"
#include "tilecast/internal/chunker.h"
#include "tilecast/internal/connection.h"
#include "tilecast/internal/duplex_stream.h"
#include "tilecast/internal/result_receiver.h"
#include "tilecast/internal/stacking.h"

namespace tilecast {
namespace {

// Large enough to amortize the per-message cost, and small enough that a message stays in cache and
// that the server processes one while the client writes the next.
constexpr int kMaxItemsPerMessage = 512;
constexpr int64_t kTargetMessageBytes = kChunkBytes / 4;

// A failed stack does not identify its valid tensors, so they are resent individually. Stacking
// stays off for this many tensors, so that frequent failures cost no more than never stacking.
constexpr size_t kUnstackedCountAfterFailure = 65'536;

// One TransformBatch stream, for the inputs from `begin` on. It stacks those from
// `first_stackable_index` on.
class BatchStream {
 public:
  BatchStream(std::span<const TensorView> inputs, size_t begin, size_t first_stackable_index,
              const Pipeline& pipeline, Client::OnResult on_result)
      : inputs_(inputs),
        pipeline_(pipeline),
        pipeline_bytes_(static_cast<int64_t>(pipeline.request().ByteSizeLong())),
        stacked_(client_internal::MakeStackedRequest(pipeline.request())),
        on_result_(on_result),
        first_stackable_index_(first_stackable_index),
        sent_count_(begin),
        answered_count_(begin) {}

  // The first input that has no result.
  size_t answered_count() const { return answered_count_; }

  // Whether Run stopped, at answered_count(), because of a stack.
  bool stack_failed() const { return stack_failed_; }

  absl::Status Run(const client_internal::Connection& connection, grpc::ClientContext& context) {
    client_internal::EventQueue events(connection.loop());
    const auto stream = connection.tensors().PrepareAsyncTransformBatch(&context, events.queue());
    ABSL_RETURN_IF_ERROR(client_internal::RunDuplexStream(
        *stream, context, events, [this] { return BuildNextRequest(); },
        [this](const v1::BatchResponse& response) -> absl::Status {
          for (const v1::BatchResult& result : response.results()) {
            ABSL_RETURN_IF_ERROR(Receive(result));
          }
          return absl::OkStatus();
        }));
    if (answered_count_ == inputs_.size()) return absl::OkStatus();
    return absl::DataLossError(
        absl::StrCat("the batch ended with no result for item ", answered_count_));
  }

 private:
  // Items of the previous message are reused, so that only their tensors are written anew.
  absl::StatusOr<const v1::BatchRequest*> BuildNextRequest() {
    int items = 0;
    for (int64_t bytes = 0;
         sent_count_ < inputs_.size() && items < kMaxItemsPerMessage && bytes < kTargetMessageBytes;
         ++items) {
      const bool may_stack = stacked_ && sent_count_ >= first_stackable_index_;
      const size_t stack_size = may_stack ? client_internal::CountStackable(
                                                inputs_.subspan(sent_count_), stacked_->min_rank)
                                          : 1;
      WriteItem(items, inputs_.subspan(sent_count_, stack_size));
      bytes += pipeline_bytes_ +
               stack_size * client_internal::EstimateMessageBytes(inputs_[sent_count_]);
      stack_sizes_.push_back(stack_size);
      sent_count_ += stack_size;
    }
    while (request_.items_size() > items) request_.mutable_items()->RemoveLast();
    return items > 0 ? &request_ : nullptr;
  }

  void WriteItem(int index, std::span<const TensorView> tensors) {
    const v1::TransformRequest* item_template =
        tensors.size() > 1 ? &stacked_->request : &pipeline_.request();
    const bool is_new = index == request_.items_size();
    v1::TransformRequest& item = is_new ? *request_.add_items() : *request_.mutable_items(index);
    if (std::exchange(item_templates_[index], item_template) != item_template || is_new)
      item = *item_template;
    item.set_pack_strings(tensors.front().dtype().is_string());
    if (tensors.size() > 1) {
      client_internal::WriteStack(tensors, *item.mutable_tensor());
    } else {
      tensors.front().ToProto(*item.mutable_tensor());
    }
  }

  absl::Status Receive(const v1::BatchResult& result) {
    if (stack_sizes_.empty() || result.index() != next_index_) {
      return absl::DataLossError("the batch's results came out of order");
    }
    if (result.has_error()) {
      absl::Status error = FromBatchError(result.error());
      if (error.ok()) return absl::DataLossError("the batch has an error without a code");
      if (absl::IsUnavailable(error)) return error;  // To be replayed, from this item on.
      stack_failed_ = stack_sizes_.front() > 1;
      return stack_failed_ ? error : Deliver(std::move(error));
    }
    if (!receiver_) {
      receiver_.emplace(pipeline_.GetResultDtype(inputs_[answered_count_].dtype().id), &builder_);
    }
    ABSL_RETURN_IF_ERROR(receiver_->Receive(result.response()));
    return receiver_->complete() ? Deliver(builder_.Take()) : absl::OkStatus();
  }

  absl::Status Deliver(absl::StatusOr<Tensor> result) {
    const size_t stack_size = stack_sizes_.front();
    stack_sizes_.pop_front();
    ++next_index_;
    receiver_.reset();
    if (stack_size == 1) {
      on_result_(answered_count_++, std::move(result));
      return absl::OkStatus();
    }
    if (result->shape().empty() || std::cmp_not_equal(result->shape().front(), stack_size)) {
      return absl::DataLossError("the batch has a result of the wrong shape");
    }
    for (size_t i = 0; i < stack_size; ++i)
      on_result_(answered_count_++, client_internal::ExtractFromStack(*result, i));
    return absl::OkStatus();
  }

  std::span<const TensorView> inputs_;
  const Pipeline& pipeline_;
  int64_t pipeline_bytes_;
  std::optional<client_internal::StackedRequest> stacked_;
  Client::OnResult on_result_;
  size_t first_stackable_index_;
  size_t sent_count_;
  size_t answered_count_;
  std::deque<size_t> stack_sizes_;  // How many inputs each unanswered item holds.
  int64_t next_index_ = 0;
  bool stack_failed_ = false;
  v1::BatchRequest request_;
  // The request that each item was copied from, apart from its tensor.
  std::array<const v1::TransformRequest*, kMaxItemsPerMessage> item_templates_{};
  TensorBuilder builder_;
  std::optional<client_internal::ResultReceiver> receiver_;
};

// Whether `status` concerns the call, and not the item that received it.
bool IsBatchFatal(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsUnauthenticated(status);
}

bool NeedsUpload(const TensorView& input) {
  return client_internal::EstimateMessageBytes(input) > kChunkBytes;
}

}  // namespace

absl::Status Client::TransformBatch(std::span<const TensorView> inputs, const Pipeline& pipeline,
                                    OnResult on_result) const {
  ABSL_RETURN_IF_ERROR(connection_->status());
  const absl::Time deadline = ComputeDeadline();
  size_t first_stackable_index = 0;
  for (size_t next = 0; next < inputs.size();) {
    if (NeedsUpload(inputs[next])) {
      absl::StatusOr<Tensor> result = WithDeadline(deadline).Transform(inputs[next], pipeline);
      if (IsBatchFatal(result.status())) return result.status();
      on_result(next++, std::move(result));
      continue;
    }
    const std::span small_inputs(inputs.begin(),
                                 std::ranges::find_if(inputs.subspan(next), NeedsUpload));
    ABSL_RETURN_IF_ERROR(connection_->Call(deadline, [&](grpc::ClientContext& context) {
      BatchStream stream(small_inputs, next, first_stackable_index, pipeline, on_result);
      const absl::Status status = stream.Run(*connection_, context);
      // A stream that made progress resets the attempt count.
      const bool made_progress =
          std::exchange(next, stream.answered_count()) < stream.answered_count();
      if (stream.stack_failed()) first_stackable_index = next + kUnstackedCountAfterFailure;
      return stream.stack_failed() || (made_progress && absl::IsUnavailable(status))
                 ? absl::OkStatus()
                 : status;
    }));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<absl::StatusOr<Tensor>>> Client::TransformBatch(
    std::span<const TensorView> inputs, const Pipeline& pipeline) const {
  std::vector<absl::StatusOr<Tensor>> results;
  results.reserve(inputs.size());
  ABSL_RETURN_IF_ERROR(
      TransformBatch(inputs, pipeline, [&](size_t /*index*/, absl::StatusOr<Tensor> result) {
        results.push_back(std::move(result));
      }));
  return results;
}

}  // namespace tilecast
