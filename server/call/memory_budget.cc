#include "server/call/memory_budget.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/tensor/buffer.h"

namespace tilecast {

int64_t MemoryBudget::leased() const {
  const absl::MutexLock lock(mutex_);
  return leased_;
}

// The last sixteenth is reserved for small calls, so that bulk transfers cannot starve them.
int64_t MemoryBudget::GetLeaseCeiling(int64_t bytes) const {
  return bytes < kChunkBytes ? leasable() : leasable() - leasable() / 16;
}

absl::Status MemoryBudget::CheckCapacity(int64_t bytes) const {
  if (bytes <= GetLeaseCeiling(bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the request needs ", FormatBytes(bytes), " of memory, above the ",
                   FormatBytes(GetLeaseCeiling(bytes)), " that one call can have of the budget of ",
                   FormatBytes(total_bytes_), " (--memory-budget)"));
}

MemoryBudget::GrowResult MemoryBudget::Lease::GrowTo(int64_t bytes, int64_t buffered_bytes,
                                                     absl::AnyInvocable<void()> on_release) {
  const int64_t max_leased_bytes = budget_.GetLeaseCeiling(bytes) - (bytes - size_);
  const absl::MutexLock lock(budget_.mutex_);
  std::erase_if(budget_.waiters_, [&](const Waiter& waiter) { return waiter.lease == this; });
  if (budget_.leased_ <= max_leased_bytes) {
    budget_.leased_ += bytes - std::exchange(size_, bytes);
    return GrowResult::kGranted;
  }
  // Buffered messages count against the transport's quota, whose exhaustion resets arbitrary
  // streams.
  int64_t queued_bytes = buffered_bytes;
  for (const Waiter& waiter : budget_.waiters_) queued_bytes += waiter.buffered_bytes;
  if (queued_bytes > budget_.transport_quota() / 4) return GrowResult::kQueueFull;
  budget_.waiters_.push_back({this, max_leased_bytes, buffered_bytes, std::move(on_release)});
  return GrowResult::kWait;
}

void MemoryBudget::Lease::Release() {
  std::vector<Waiter> ready_waiters;
  {
    const absl::MutexLock lock(budget_.mutex_);
    budget_.leased_ -= std::exchange(size_, 0);
    std::vector<Waiter>& waiters = budget_.waiters_;
    std::erase_if(waiters, [&](const Waiter& waiter) { return waiter.lease == this; });
    const auto ready = std::ranges::stable_partition(
        waiters,
        [leased = budget_.leased_](const Waiter& w) { return leased > w.max_leased_bytes; });
    std::ranges::move(ready, std::back_inserter(ready_waiters));
    waiters.erase(ready.begin(), ready.end());
  }
  for (Waiter& waiter : ready_waiters) waiter.on_release();
}

}  // namespace tilecast
