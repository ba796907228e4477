#include "tilecast/internal/event_queue.h"

#include <thread>

namespace tilecast::client_internal {
namespace {

// In a long transfer, the loop's thread can receive one piece while the caller copies another.
// With two cores that only adds context switches.
bool ShouldOffloadToLoopThread(int64_t event_count) {
  constexpr int64_t kMaxShortCallEvents = 16;
  static const bool has_spare_core = std::thread::hardware_concurrency() > 2;
  return event_count > kMaxShortCallEvents && has_spare_core;
}

}  // namespace

Event EventQueue::Next() {
  Event event;
  const auto block = [&] { queue_.Next(&event.tag, &event.ok); };
  const auto poll = [&] {
    return queue_.AsyncNext(&event.tag, &event.ok, gpr_inf_past(GPR_CLOCK_MONOTONIC)) ==
           grpc::CompletionQueue::GOT_EVENT;
  };
  if (ShouldOffloadToLoopThread(++event_count_)) {
    loop_.Wait(block);
  } else {
    loop_.RunUntil(poll, block);
  }
  return event;
}

}  // namespace tilecast::client_internal
