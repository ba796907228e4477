// Event loops, each on a thread of its own.

#ifndef TILECAST_CORE_TRANSPORT_LOOPS_H_
#define TILECAST_CORE_TRANSPORT_LOOPS_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "boost/asio/executor_work_guard.hpp"
#include "boost/asio/io_context.hpp"

namespace tilecast::transport {

namespace asio = boost::asio;

// Runs tasks in FIFO order, and polls its sockets between batches of tasks. Thread-safe. The thread
// exits once the loop is destroyed and no work is pending, so a task may destroy the loop.
class Loop {
 public:
  // Makes GetCurrent return `context` on this thread, for the lifetime of this object.
  class ThreadScope {
   public:
    explicit ThreadScope(asio::io_context& context);
    ThreadScope(const ThreadScope&) = delete;
    ThreadScope& operator=(const ThreadScope&) = delete;
    ~ThreadScope();
  };

  Loop();

  // The loop that this thread runs, or null.
  static asio::io_context* GetCurrent();

  asio::io_context& context() const { return *context_; }

 private:
  std::shared_ptr<asio::io_context> context_;
  asio::executor_work_guard<asio::io_context::executor_type> work_guard_;
};

// A fixed set of loops. Each socket shares ownership of its loop, so `use_count` measures the load.
class Loops {
 public:
  explicit Loops(size_t count);

  std::shared_ptr<Loop> GetLeastUsed() const;

 private:
  std::vector<std::shared_ptr<Loop>> loops_;
};

}  // namespace tilecast::transport

#endif  // TILECAST_CORE_TRANSPORT_LOOPS_H_
