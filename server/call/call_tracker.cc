#include "server/call/call_tracker.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "server/call/call.h"

namespace tilecast {

absl::Status MakeStoppingError() { return absl::UnavailableError("the server is stopping"); }

CallTracker::CallTracker(const Limit& max_calls)
    : max_calls_(max_calls),
      timer_scan_(absl::Milliseconds(200), [this] { FireExpiredTimers(); }) {}

absl::Status CallTracker::Add(std::shared_ptr<Call> call) {
  const absl::MutexLock lock(mutex_);
  if (is_draining_) return MakeStoppingError();
  ABSL_RETURN_IF_ERROR(max_calls_.Check(std::ssize(calls_) + 1));
  calls_.insert(std::move(call));
  return absl::OkStatus();
}

void CallTracker::Remove(const Call* call) {
  const absl::MutexLock lock(mutex_);
  calls_.erase(call);
}

int64_t CallTracker::size() const {
  const absl::MutexLock lock(mutex_);
  return std::ssize(calls_);
}

int64_t CallTracker::Drain(absl::Duration grace_period) {
  {
    const absl::MutexLock lock(mutex_);
    is_draining_ = true;
  }
  for (const auto& call : CopyCalls()) call->NotifyAsync(Call::kDrain);
  WaitUntilEmpty(grace_period);
  const std::vector<std::shared_ptr<Call>> unfinished = CopyCalls();
  for (const auto& call : unfinished) call->NotifyAsync(Call::kGracePeriodExpired);
  WaitUntilEmpty(absl::Seconds(1));  // Allows their statuses to be sent.
  return std::ssize(unfinished);
}

void CallTracker::WaitUntilEmpty(absl::Duration timeout) const {
  const auto is_empty = [this] {
    mutex_.AssertReaderHeld();
    return calls_.empty();
  };
  const absl::MutexLock lock(mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&is_empty), timeout);
}

// Every call sets a stall timer for each read and write, and almost none expires. With a scan that
// costs one store; a timer per call would cost a lock and often a system call.
void CallTracker::FireExpiredTimers() const {
  const Call::Clock::time_point now = Call::Clock::now();
  for (const auto& call : CopyCalls()) {
    if (call->timer_deadline() <= now) call->NotifyAsync(Call::kRetry);
  }
}

std::vector<std::shared_ptr<Call>> CallTracker::CopyCalls() const {
  const absl::MutexLock lock(mutex_);
  return {calls_.begin(), calls_.end()};
}

}  // namespace tilecast
