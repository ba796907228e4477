#include "core/transport/client_loop.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/cleanup/cleanup.h"
#include "absl/time/time.h"
#include "boost/asio/post.hpp"
#include "core/transport/loops.h"

namespace tilecast::transport {
namespace {

// After this long without a call, the thread resumes so that it can answer pings.
constexpr absl::Duration kMaxParkTime = absl::Milliseconds(50);

// A caller that runs the loop misses completions from other threads, such as its deadline.
constexpr std::chrono::milliseconds kPollTimeout(2);

}  // namespace

std::shared_ptr<ClientLoop> ClientLoop::Acquire() {
  static absl::NoDestructor<absl::Mutex> mutex;
  static absl::NoDestructor<std::vector<std::shared_ptr<ClientLoop>>> loops;
  const absl::MutexLock lock(*mutex);
  const auto least_used =
      std::ranges::min_element(*loops, {}, [](const auto& loop) { return loop.use_count(); });
  if (least_used != loops->end() &&
      (least_used->use_count() == 1 || loops->size() >= GetMaxLoopCount()))
    return *least_used;
  return loops->emplace_back(new ClientLoop(std::make_shared<Loops>(1)));
}

ClientLoop::ClientLoop(const std::shared_ptr<Loops>& single_loop)
    : loop_(single_loop->GetLeastUsed()), engine_(CreateEventEngine(single_loop)) {}

void ClientLoop::PollPendingEvents() {
  TryRunOnCaller([this] { return loop_->context().poll() > 0; });
}

void ClientLoop::Wait(absl::FunctionRef<void()> block) {
  AddWaiters(1);
  block();
  AddWaiters(-1);
}

void ClientLoop::RunUntil(absl::FunctionRef<bool()> done, absl::FunctionRef<void()> block) {
  const auto run = [&] {
    while (!done()) {
      if (loop_->context().run_one_for(kPollTimeout) == 0) return false;
    }
    return true;
  };
  if (TryRunOnCaller(run)) return;
  Wait(block);
  if (TryTransition(State::kRunning, State::kParkRequested))
    asio::post(loop_->context(), [this] { ParkThread(); });
}

// Returns false if another thread is running the loop, and otherwise the result of `run`.
bool ClientLoop::TryRunOnCaller(absl::FunctionRef<bool()> run) {
  if (!TryTransition(State::kParked, State::kBorrowed)) return false;
  const absl::Cleanup release_loop = [this] {
    const absl::MutexLock lock(mutex_);
    state_ = State::kParked;
    was_borrowed_ = true;
  };
  const Loop::ThreadScope running(loop_->context());
  return run();
}

// Changes the state only if no caller is waiting for the loop's own thread.
bool ClientLoop::TryTransition(State from, State to) {
  const absl::MutexLock lock(mutex_);
  if (state_ != from || waiter_count_ > 0) return false;
  state_ = to;
  return true;
}

void ClientLoop::AddWaiters(int delta) {
  const absl::MutexLock lock(mutex_);
  waiter_count_ += delta;
}

// A task that blocks the loop's own thread while callers run the loop.
void ClientLoop::ParkThread() {
  const absl::MutexLock lock(mutex_);
  const auto is_needed = [this] { return waiter_count_ > 0 && state_ != State::kBorrowed; };
  state_ = State::kParked;
  while (!mutex_.AwaitWithTimeout(absl::Condition(&is_needed), kMaxParkTime)) {
    if (!std::exchange(was_borrowed_, false) && state_ != State::kBorrowed) break;
  }
  state_ = State::kRunning;
}

}  // namespace tilecast::transport
