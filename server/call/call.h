// The state machine of every call, for any method and protocol.

#ifndef TILECAST_SERVER_CALL_CALL_H_
#define TILECAST_SERVER_CALL_CALL_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "server/call/call_context.h"
#include "server/call/handler.h"
#include "server/call/memory_budget.h"
#include "server/call/method.h"
#include "server/call/request_reader.h"
#include "server/call/response_writer.h"
#include "server/call/stream.h"

namespace tilecast {

struct CallRuntime;
class CallTracker;

// Passes messages between a Stream and a Handler, and provides:
// - Back-pressure. It reads only on request, and runs a step only if a reply could be queued.
// - Memory accounting. Nothing is decoded or computed until the lease covers it.
// - Fairness. Short work runs on the thread that delivered the event. Longer work is requeued on
//   the worker pool after each time slice, which also bounds the latency of a cancellation.
// - A stall timeout on every wait for the client.
//
// Events arrive from any thread. One thread at a time runs the call, so its state needs no lock.
class Call : public std::enable_shared_from_this<Call> {
 public:
  using Clock = std::chrono::steady_clock;

  enum Event : uint16_t {
    kMessageRead = 1 << 0,
    kHalfClosed = 1 << 1,
    kWriteDone = 1 << 2,
    kCancelled = 1 << 3,  // By the client, its deadline, or a connection failure.
    kDone = 1 << 4,       // The transport has released the stream.
    kRetry = 1 << 5,      // The timer has expired, or memory has been released.
    kResume = 1 << 6,     // From a CallContext::Resumer.
    kDrain = 1 << 7,      // The server is stopping: end the call once the handler is idle.
    kGracePeriodExpired = 1 << 8,
    kWriteFailed = kWriteDone | kCancelled,
  };

  // Serves `method` on `stream`. `role` is the result of authorizing the caller; if it is an error,
  // or `call_tracker` rejects the call, no handler is created and no request is read. The
  // references must outlive the call.
  static void Start(CallRuntime& runtime, CallTracker& call_tracker, const Method& method,
                    std::unique_ptr<Stream> stream, const absl::StatusOr<Role>& role);

  // Public for std::make_shared; use Start.
  Call(CallRuntime& runtime, CallTracker& call_tracker, const Method& method,
       std::unique_ptr<Stream> stream, Role role);

  // Notify may run the call on this thread for one time slice. NotifyAsync never does.
  void Notify(Event event);
  void NotifyAsync(Event event);

  // Returns a function that calls NotifyAsync(kEvent) if the call still exists.
  template <Event kEvent>
  auto CreateNotifier() {
    return [weak_call = weak_from_this()] {
      if (const std::shared_ptr<Call> call = weak_call.lock()) call->NotifyAsync(kEvent);
    };
  }

  // The time at which the call requires a kRetry.
  Clock::time_point timer_deadline() const {
    return timer_deadline_.load(std::memory_order_relaxed);
  }

 private:
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  enum class ExecutorKind : uint8_t { kInline, kWorkerPool, kBlockingPool };
  enum class Progress : uint8_t { kAdvanced, kWaiting };

  bool has_decodable_request() const {
    using enum RequestReader::State;
    return reader_.state() == (method_.is_client_streaming ? kReceived : kReceivedLast);
  }

  bool PostEvent(Event event);
  void Schedule(ExecutorKind executor);
  void Run(ExecutorKind current_executor);
  void ApplyEvents(uint32_t events);
  std::optional<ExecutorKind> ChooseExecutor(ExecutorKind current_executor,
                                             Clock::time_point slice_end) const;

  absl::StatusOr<Progress> Advance();
  absl::StatusOr<Progress> ReadRequest();
  absl::StatusOr<Progress> DecodeRequest();
  absl::StatusOr<Progress> DeliverRequest(google::protobuf::Message& request);
  absl::StatusOr<Progress> RunHandlerStep();
  absl::StatusOr<Progress> GrowLease();

  void RecordReceivedBytes(int64_t bytes);
  bool AbortIfStalled();
  void End(absl::Status status);
  void LogStatus(const absl::Status& status) const;

  CallRuntime& runtime_;
  CallTracker& call_tracker_;
  const Method& method_;
  const Clock::time_point start_time_ = Clock::now();
  std::atomic<uint32_t> events_;
  std::atomic<Clock::time_point> timer_deadline_ = kNever;

  // Each of these may refer to those before it.
  const std::unique_ptr<Stream> stream_;
  const CallContext context_;
  MemoryBudget::Lease lease_;
  RequestReader reader_{*stream_};
  ResponseWriter writer_{*stream_};
  std::unique_ptr<Handler> handler_;  // Null if and only if `writer_` has a status.

  Handler::NextAction next_action_ = Handler::NextAction::kReadRequest;
  google::protobuf::Message* deferred_request_ = nullptr;
  Clock::time_point memory_deadline_ = kNever;
  bool is_draining_ = false;

  Clock::time_point stall_start_time_ = kNever;
  int64_t bytes_since_progress_ = 0;
  bool is_stalled_ = false;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_CALL_H_
