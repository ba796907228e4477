// The clients' event loops, which a thread that waits for a reply can run by itself.

#ifndef TILECAST_CORE_TRANSPORT_CLIENT_LOOP_H_
#define TILECAST_CORE_TRANSPORT_CLIENT_LOOP_H_

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "core/transport/engine.h"

namespace tilecast::transport {

class Loop;

// Passing a reply from the loop's thread to the caller's takes a third of a small call. So while
// calls are sequential, the loop's thread is parked, and each caller runs the loop until it has its
// reply. The thread resumes when callers overlap, and when calls stop.
//
// Thread-safe. Every wait for gRPC must use this class, or it may stall while the thread is parked.
class ClientLoop {
 public:
  // Returns an unused loop, creating it if necessary, or the least shared one once each core has a
  // loop. Loops are never destroyed. Throws std::runtime_error if a loop cannot be created.
  static std::shared_ptr<ClientLoop> Acquire();

  const std::shared_ptr<EventEngine>& engine() const { return engine_; }

  // Processes the events that arrived while the thread was parked, such as a GOAWAY.
  void PollPendingEvents();

  // Calls `block`, with the loop's thread running.
  void Wait(absl::FunctionRef<void()> block);

  // Runs the loop here until `done` returns true. Falls back to Wait if another thread is running
  // the loop, or no event arrives in time.
  void RunUntil(absl::FunctionRef<bool()> done, absl::FunctionRef<void()> block);

 private:
  enum class State : uint8_t { kRunning, kParkRequested, kParked, kBorrowed };

  explicit ClientLoop(const std::shared_ptr<Loops>& single_loop);

  bool TryRunOnCaller(absl::FunctionRef<bool()> run);
  bool TryTransition(State from, State to);
  void AddWaiters(int delta);
  void ParkThread();

  const std::shared_ptr<Loop> loop_;
  const std::shared_ptr<EventEngine> engine_;
  absl::Mutex mutex_;
  State state_ = State::kRunning;
  int waiter_count_ = 0;       // Callers that depend on the loop's thread.
  bool was_borrowed_ = false;  // Since ParkThread last checked.
};

}  // namespace tilecast::transport

#endif  // TILECAST_CORE_TRANSPORT_CLIENT_LOOP_H_
