#include "server/call/call.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "boost/asio/post.hpp"
#include "server/call/call_runtime.h"
#include "server/call/call_tracker.h"
#include "spdlog/spdlog.h"

namespace tilecast {
namespace {

using NextAction = Handler::NextAction;
using ReadState = RequestReader::State;

constexpr uint32_t kRunning = 1 << 16;  // Set in `events_` while a thread owns the call.
constexpr std::chrono::milliseconds kTimeSlice(1);
constexpr std::chrono::seconds kMemoryTimeout(2);
// The largest requests that an event loop decodes itself, without and with other open calls.
constexpr int64_t kMaxUncontendedParseBytes = 4 * kMiB;
constexpr int64_t kMaxContendedParseBytes = 64 << 10;
constexpr Limit kProbeSize = {"fixed", "the size of a health or reflection request",
                              Limit::Unit::kBytes, 4096};

}  // namespace

void Call::Start(CallRuntime& runtime, CallTracker& call_tracker, const Method& method,
                 std::unique_ptr<Stream> stream, const absl::StatusOr<Role>& role) {
  const auto call = std::make_shared<Call>(runtime, call_tracker, method, std::move(stream),
                                           role.value_or(Role::kAnyone));
  call->stream_->Attach(call);
  if (absl::Status status = role.ok() ? call_tracker.Add(call) : role.status(); status.ok()) {
    call->handler_ = method.create_handler(call->context_);
  } else {
    call->End(std::move(status));
  }
  call->Run(ExecutorKind::kInline);
}

Call::Call(CallRuntime& runtime, CallTracker& call_tracker, const Method& method,
           std::unique_ptr<Stream> stream, Role role)
    : runtime_(runtime),
      call_tracker_(call_tracker),
      method_(method),
      events_(kRunning),
      stream_(std::move(stream)),
      context_(*this, *stream_, role),
      lease_(runtime.budget) {}

void Call::Notify(Event event) {
  if (PostEvent(event)) Run(ExecutorKind::kInline);
}

void Call::NotifyAsync(Event event) {
  if (PostEvent(event)) Schedule(ExecutorKind::kWorkerPool);
}

// Returns true if the caller has become the owner, and must run the call.
bool Call::PostEvent(Event event) { return (events_.fetch_or(event | kRunning) & kRunning) == 0; }

void Call::Schedule(ExecutorKind executor) {
  boost::asio::post(
      executor == ExecutorKind::kBlockingPool ? runtime_.blocking_pool : runtime_.worker_pool,
      [self = shared_from_this(), executor] { self->Run(executor); });
}

void Call::Run(ExecutorKind current_executor) {
  const std::shared_ptr<Call> self = shared_from_this();  // Finishing can drop every other owner.
  const Clock::time_point slice_end = Clock::now() + kTimeSlice;
  while (true) {
    ApplyEvents(events_.exchange(kRunning));
    timer_deadline_.store(kNever, std::memory_order_relaxed);
    if (writer_.MaybeStartWrite()) continue;
    if (writer_.can_enqueue()) {
      if (const auto executor = ChooseExecutor(current_executor, slice_end)) {
        Schedule(*executor);
        return;
      }
      const absl::StatusOr<Progress> progress = Advance();
      if (!progress.ok()) End(progress.status());
      if (!progress.ok() || *progress == Progress::kAdvanced) continue;
    }
    if (AbortIfStalled()) continue;
    if (uint32_t no_events = kRunning; events_.compare_exchange_strong(no_events, 0)) return;
  }
}

void Call::ApplyEvents(uint32_t events) {
  if ((events & (kMessageRead | kHalfClosed)) != 0) {
    reader_.OnReadDone((events & kMessageRead) != 0);
    if (reader_.state() == ReadState::kReceived) RecordReceivedBytes(reader_.GetBufferedBytes());
  }
  if ((events & (kWriteDone | kDone)) != 0) {
    writer_.OnWriteDone();
    stall_start_time_ = kNever;
  }
  if ((events & kResume) != 0 && next_action_ == NextAction::kAwaitResume) {
    next_action_ = deferred_request_ ? NextAction::kReadRequest : NextAction::kRunStep;
  }
  if ((events & kDrain) != 0) is_draining_ = true;
  if ((events & kGracePeriodExpired) != 0) End(MakeStoppingError());
  if ((events & kCancelled) != 0 && !is_stalled_) {
    End(absl::CancelledError());
    writer_.Abort(absl::CancelledError());
  }
  if ((events & kDone) != 0) {
    reader_.Clear();
    lease_.Release();
    runtime_.metrics->CountCall(method_.name, writer_.status()->code(), Clock::now() - start_time_);
    call_tracker_.Remove(this);
  }
}

// Returns nullopt if Advance can run now on the current thread.
std::optional<Call::ExecutorKind> Call::ChooseExecutor(ExecutorKind current_executor,
                                                       Clock::time_point slice_end) const {
  const auto switch_to = [&](ExecutorKind executor) {
    return executor == current_executor ? std::nullopt : std::optional(executor);
  };
  if (next_action_ == NextAction::kRunStep) {
    if (handler_->is_blocking()) return switch_to(ExecutorKind::kBlockingPool);
    if (Clock::now() > slice_end) return ExecutorKind::kWorkerPool;  // Yields to other calls.
  } else if (has_decodable_request()) {
    const int64_t size = reader_.GetBufferedBytes();
    if (size > kMaxUncontendedParseBytes ||
        (size > kMaxContendedParseBytes && call_tracker_.size() > 1)) {
      return switch_to(ExecutorKind::kWorkerPool);
    }
  }
  return std::nullopt;
}

absl::StatusOr<Call::Progress> Call::Advance() {
  if (next_action_ == NextAction::kAwaitResume) return Progress::kWaiting;
  if (deferred_request_) return DeliverRequest(*std::exchange(deferred_request_, nullptr));
  return next_action_ == NextAction::kReadRequest ? ReadRequest() : RunHandlerStep();
}

absl::StatusOr<Call::Progress> Call::ReadRequest() {
  const Limit& size_limit = method_.is_probe ? kProbeSize : runtime_.message_size;
  ABSL_RETURN_IF_ERROR(size_limit.Check(reader_.GetBufferedBytes()));
  if (has_decodable_request()) return DecodeRequest();
  switch (reader_.state()) {
    case ReadState::kReceived: reader_.StartReadHalfClose(); return Progress::kWaiting;
    case ReadState::kReceivedUnexpected:
      return absl::InvalidArgumentError(
          absl::StrCat(method_.name, " takes exactly one request, but the client sent a second"));
    case ReadState::kHalfClosed:
      next_action_ = NextAction::kRunStep;
      ABSL_RETURN_IF_ERROR(handler_->OnHalfClose());
      return Progress::kAdvanced;
    default: break;
  }
  if (is_draining_ && handler_->is_idle()) return MakeStoppingError();
  if (reader_.state() == ReadState::kIdle) reader_.StartRead();
  // Any other handler keeps its lease, so that work in progress never waits for memory again.
  if (handler_->is_idle() && !writer_.is_writing()) lease_.Release();
  return Progress::kWaiting;
}

absl::StatusOr<Call::Progress> Call::DecodeRequest() {
  const google::protobuf::Message& prototype = handler_->GetRequestPrototype();
  ABSL_RETURN_IF_ERROR(reader_.EstimateMemory(prototype));
  ABSL_ASSIGN_OR_RETURN(const Progress lease_progress, GrowLease());
  if (lease_progress == Progress::kWaiting) return Progress::kWaiting;

  ABSL_ASSIGN_OR_RETURN(google::protobuf::Message * request, reader_.Decode(prototype));
  if (!handler_->DeferRequest(*request)) return DeliverRequest(*request);
  deferred_request_ = request;
  next_action_ = NextAction::kAwaitResume;
  return Progress::kAdvanced;
}

absl::StatusOr<Call::Progress> Call::DeliverRequest(google::protobuf::Message& request) {
  next_action_ = NextAction::kRunStep;
  ABSL_RETURN_IF_ERROR(handler_->OnRequest(request));
  return Progress::kAdvanced;
}

absl::StatusOr<Call::Progress> Call::RunHandlerStep() {
  const absl::StatusOr<Progress> lease_progress = GrowLease();
  if (!lease_progress.ok()) {
    ABSL_RETURN_IF_ERROR(handler_->OnMemoryUnavailable(lease_progress.status()));
    return Progress::kAdvanced;
  }
  if (*lease_progress == Progress::kWaiting) return Progress::kWaiting;

  std::array<char, 2048> first_block;  // Enough for the reply of a small tensor.
  google::protobuf::Arena arena(first_block.data(), first_block.size());
  ABSL_ASSIGN_OR_RETURN(const Handler::StepResult step, handler_->RunStep(arena));
  if (step.reply) {
    ABSL_ASSIGN_OR_RETURN(const int64_t bytes, writer_.Enqueue(*step.reply));
    runtime_.metrics->CountBytes(method_.name, 0, bytes);
  }
  next_action_ = step.next;
  if (next_action_ == NextAction::kFinish) End(absl::OkStatus());
  return Progress::kAdvanced;
}

// Returns kAdvanced once the lease covers the request and the handler's next step.
absl::StatusOr<Call::Progress> Call::GrowLease() {
  using enum MemoryBudget::GrowResult;
  const int64_t bytes = reader_.request_memory() + handler_->EstimateMemory();
  if (bytes <= lease_.size() || method_.is_probe) return Progress::kAdvanced;
  ABSL_RETURN_IF_ERROR(runtime_.budget.CheckCapacity(bytes));
  const MemoryBudget::GrowResult result =
      lease_.GrowTo(bytes, reader_.GetBufferedBytes(), CreateNotifier<kRetry>());
  if (result == kWait) {
    // The timeout breaks the deadlock of two calls that each hold what the other requires.
    const Clock::time_point now = Clock::now();
    if (memory_deadline_ == kNever) memory_deadline_ = now + kMemoryTimeout;
    timer_deadline_.store(memory_deadline_, std::memory_order_relaxed);
    if (now < memory_deadline_) return Progress::kWaiting;
  }
  memory_deadline_ = kNever;
  if (result == kGranted) return Progress::kAdvanced;
  return absl::UnavailableError(
      "the server is busy: other calls are using its memory (--memory-budget); try again");
}

// Any message restarts the stall timer, unless the lease is large: then the required throughput
// grows with the lease, so that a slow sender cannot hold it indefinitely.
void Call::RecordReceivedBytes(int64_t bytes) {
  constexpr int64_t kLargeLeaseBytes = 16 * kMiB;
  runtime_.metrics->CountBytes(method_.name, bytes, 0);
  bytes_since_progress_ += bytes;
  if (bytes_since_progress_ < (lease_.size() - kLargeLeaseBytes) / 256) return;
  bytes_since_progress_ = 0;
  stall_start_time_ = kNever;
}

// Sets the timer if the call is waiting for its client. Returns true if the stall timeout has
// expired, in which case it has aborted the call.
bool Call::AbortIfStalled() {
  const absl::Duration timeout = runtime_.stall_timeout;
  const bool awaits_write = writer_.is_writing();
  const bool awaits_read = handler_ && reader_.is_pending() && !handler_->is_idle();
  if (is_stalled_ || (!awaits_write && !awaits_read) || timeout == absl::ZeroDuration()) {
    return false;
  }

  const Clock::time_point now = Clock::now();
  stall_start_time_ = std::min(stall_start_time_, now);
  if (const auto deadline = stall_start_time_ + absl::ToChronoNanoseconds(timeout);
      now < deadline) {
    timer_deadline_.store(std::min(timer_deadline(), deadline), std::memory_order_relaxed);
    return false;
  }
  // A pending write takes precedence, since a client may be unable to send until it reads.
  std::string_view advice;
  if (awaits_write) {
    advice = "; a client must read replies while it writes";
  } else if (reader_.state() == ReadState::kAwaitingHalfClose) {
    advice = "; a client must half-close the stream after its request";
  }
  const absl::Status status = absl::DeadlineExceededError(absl::StrCat(
      "the stream stalled: the client ", awaits_write ? "read nothing" : "sent too little", " for ",
      absl::FormatDuration(timeout), " (--stall-timeout)", advice));
  LogStatus(status);
  is_stalled_ = true;
  handler_.reset();
  writer_.Abort(status);
  if (awaits_write) stream_->Cancel();  // Nothing else completes the pending write.
  return true;
}

// Only the first `status` takes effect.
void Call::End(absl::Status status) {
  if (writer_.status()) return;
  handler_.reset();
  LogStatus(status);
  writer_.SetStatus(std::move(status));
}

void Call::LogStatus(const absl::Status& status) const {
  // Only messages about the server's state are logged. Others can contain a tensor's values.
  if (absl::IsResourceExhausted(status) || absl::IsDeadlineExceeded(status) ||
      (absl::IsUnavailable(status) && status != MakeStoppingError())) {
    spdlog::warn("{} from {}: {}: {}", method_.name, stream_->GetPeer(),
                 absl::StatusCodeToString(status.code()), status.message());
  } else if (spdlog::should_log(spdlog::level::debug)) {
    spdlog::debug("{} from {}: {}", method_.name, stream_->GetPeer(),
                  absl::StatusCodeToString(status.code()));
  }
}

}  // namespace tilecast
