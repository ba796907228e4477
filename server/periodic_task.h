// Runs a function at an interval, in the background.

#ifndef TILECAST_SERVER_PERIODIC_TASK_H_
#define TILECAST_SERVER_PERIODIC_TASK_H_

#include <thread>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/synchronization/notification.h"
#include "absl/time/time.h"

namespace tilecast {

// Calls `task` after each `interval`, until destruction. It has a dedicated thread, so `task` may
// block. Declare it after the members that `task` uses.
class PeriodicTask {
 public:
  PeriodicTask(absl::Duration interval, absl::AnyInvocable<void()> task)
      : thread_([this, interval, task = std::move(task)]() mutable {
          while (!stopping_.WaitForNotificationWithTimeout(interval)) task();
        }) {}
  PeriodicTask(const PeriodicTask&) = delete;
  PeriodicTask& operator=(const PeriodicTask&) = delete;
  ~PeriodicTask() { stopping_.Notify(); }

 private:
  absl::Notification stopping_;
  std::jthread thread_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_PERIODIC_TASK_H_
