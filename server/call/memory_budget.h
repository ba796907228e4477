// Divides a fixed amount of memory among calls.

#ifndef TILECAST_SERVER_CALL_MEMORY_BUDGET_H_
#define TILECAST_SERVER_CALL_MEMORY_BUDGET_H_

#include <cstdint>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace tilecast {

// Accounting only: a call acquires a lease before it allocates. Thread-safe.
class MemoryBudget {
 public:
  // Half of --memory-budget is for leases. The other half is the transport's quota for messages
  // that are still arriving.
  explicit MemoryBudget(int64_t total_bytes) : total_bytes_(total_bytes) {}

  int64_t transport_quota() const { return total_bytes_ / 2; }
  int64_t leasable() const { return total_bytes_ - transport_quota(); }
  int64_t leased() const;

  // RESOURCE_EXHAUSTED if a lease of `bytes` exceeds what even an idle server can grant.
  absl::Status CheckCapacity(int64_t bytes) const;

  enum class GrowResult : uint8_t { kGranted, kWait, kQueueFull };

  // One call's share of the budget. Not thread-safe.
  class Lease {
   public:
    explicit Lease(MemoryBudget& budget) : budget_(budget) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { Release(); }

    int64_t size() const { return size_; }

    // Grows to `bytes` if they are free. After kWait, calls `on_release` once, from any thread,
    // when a retry could succeed; it must not block. `buffered_bytes` is the size of the unparsed
    // message that the caller holds while it waits.
    GrowResult GrowTo(int64_t bytes, int64_t buffered_bytes, absl::AnyInvocable<void()> on_release);

    void Release();

   private:
    MemoryBudget& budget_;
    int64_t size_ = 0;
  };

 private:
  struct Waiter {
    const Lease* lease;
    int64_t max_leased_bytes;  // The lease fits once `leased_` is at most this.
    int64_t buffered_bytes;
    absl::AnyInvocable<void()> on_release;
  };

  int64_t GetLeaseCeiling(int64_t bytes) const;

  const int64_t total_bytes_;
  mutable absl::Mutex mutex_;
  int64_t leased_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<Waiter> waiters_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_MEMORY_BUDGET_H_
