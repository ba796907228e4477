// A set of open calls.

#ifndef TILECAST_SERVER_CALL_CALL_TRACKER_H_
#define TILECAST_SERVER_CALL_CALL_TRACKER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "core/base/limit.h"
#include "server/periodic_task.h"

namespace tilecast {

class Call;

// Limits the number of calls, fires their timers, and drains them at shutdown. Thread-safe.
class CallTracker {
 public:
  explicit CallTracker(const Limit& max_calls);

  // Fails above `max_calls`, and once Drain has begun.
  absl::Status Add(std::shared_ptr<Call> call);
  void Remove(const Call* call);
  int64_t size() const;

  // Rejects new calls, ends the idle ones, and ends the others after `grace_period`. Returns the
  // number of calls that exceeded it.
  int64_t Drain(absl::Duration grace_period);

  void WaitUntilEmpty(absl::Duration timeout) const;

 private:
  void FireExpiredTimers() const;
  std::vector<std::shared_ptr<Call>> CopyCalls() const;

  const Limit max_calls_;
  mutable absl::Mutex mutex_;
  absl::flat_hash_set<std::shared_ptr<Call>> calls_ ABSL_GUARDED_BY(mutex_);
  bool is_draining_ ABSL_GUARDED_BY(mutex_) = false;
  PeriodicTask timer_scan_;
};

// The status of a call that is rejected or ended because the server is shutting down.
absl::Status MakeStoppingError();

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_CALL_TRACKER_H_
