// Waits for the asynchronous operations of one call.

#ifndef TILECAST_INTERNAL_EVENT_QUEUE_H_
#define TILECAST_INTERNAL_EVENT_QUEUE_H_

#include <cstdint>

#include "core/transport/client_loop.h"
#include "grpcpp/completion_queue.h"

namespace tilecast::client_internal {

// A completed operation.
struct Event {
  void* tag = nullptr;
  bool ok = false;
};

class EventQueue {
 public:
  explicit EventQueue(transport::ClientLoop& loop) : loop_(loop) {}

  grpc::CompletionQueue* queue() { return &queue_; }

  // Blocks until an operation completes. REQUIRES: one is pending.
  Event Next();

 private:
  transport::ClientLoop& loop_;
  grpc::CompletionQueue queue_;
  int64_t event_count_ = 0;
};

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_EVENT_QUEUE_H_
