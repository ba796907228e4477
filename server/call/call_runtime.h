// The resources that all calls of a server share.

#ifndef TILECAST_SERVER_CALL_CALL_RUNTIME_H_
#define TILECAST_SERVER_CALL_CALL_RUNTIME_H_

#include <algorithm>
#include <memory>
#include <thread>

#include "absl/time/time.h"
#include "boost/asio/thread_pool.hpp"
#include "server/call/memory_budget.h"
#include "server/call/metrics.h"
#include "server/limits.h"

namespace tilecast {

struct CallRuntime {
  CallRuntime(const Limits& limits, absl::Duration stall_timeout)
      : message_size(limits.message_size),
        stall_timeout(stall_timeout),
        budget(limits.memory_budget) {}

  // Waits for the queued tasks and stops the threads. Call it once every call is done, and before
  // destroying anything that a task may use.
  void JoinPools() {
    blocking_pool.join();
    worker_pool.join();
  }

  const Limit message_size;
  const absl::Duration stall_timeout;  // Zero disables it.
  MemoryBudget budget;
  std::unique_ptr<Metrics> metrics = std::make_unique<Metrics>();  // Replaced only at startup.

  // For computation that would delay the other connections of an event loop.
  boost::asio::thread_pool worker_pool{std::max(1U, std::thread::hardware_concurrency())};
  // For database access. It is separate so that a slow disk delays no tensor.
  boost::asio::thread_pool blocking_pool{1};
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_CALL_RUNTIME_H_
