// The interface between a Call and the protocol that carries it.

#ifndef TILECAST_SERVER_CALL_STREAM_H_
#define TILECAST_SERVER_CALL_STREAM_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "google/protobuf/message.h"

namespace tilecast {

class Call;

// A bidirectional stream of encoded messages, owned by a Call. The call uses it from one thread at
// a time, with at most one read and one write pending, and finishes it exactly once.
//
// Receiving and decoding are separate operations, so that the call can lease memory in between.
class Stream {
 public:
  virtual ~Stream() = default;

  // The stream keeps `call`, and so itself, alive until NotifyDone.
  void Attach(std::shared_ptr<Call> call) { call_ = std::move(call); }

  // Receives the next request. Completes with NotifyReadDone.
  virtual void StartRead() = 0;
  // Like StartRead, but keeps the current request and discards any message that arrives.
  virtual void StartReadHalfClose() = 0;

  // The encoded size of the request, or 0 once it has been decoded or discarded.
  virtual int64_t GetRequestSize() const = 0;
  // An upper bound on the memory of the request in encoded and decoded form together.
  virtual absl::StatusOr<int64_t> EstimateRequestMemory(
      const google::protobuf::Message& prototype) = 0;
  virtual absl::Status DecodeRequest(google::protobuf::Message& request) = 0;
  virtual void DiscardRequest() = 0;

  // Queues `reply` for the next write, and returns its encoded size. A write may be pending.
  virtual absl::StatusOr<int64_t> EncodeReply(const google::protobuf::Message& reply) = 0;
  // Sends the queued reply. Completes with NotifyWriteDone.
  virtual void StartWrite() = 0;
  // Sends the queued reply and the status OK. Completes with NotifyDone.
  virtual void StartWriteAndFinish() = 0;
  // Completes with NotifyDone. REQUIRES: no write is pending.
  virtual void Finish(const absl::Status& status) = 0;

  // The remaining functions may also be called after NotifyDone, when they do nothing.

  // Fails the pending operations.
  virtual void Cancel() = 0;
  // The time at which the stream cancels itself, or absl::InfiniteFuture().
  virtual absl::Time GetDeadline() const = 0;
  // The client's address, for logs.
  virtual std::string GetPeer() const = 0;
  // The first value of the request header `key`, which is in lowercase.
  virtual std::optional<std::string> FindMetadata(std::string_view key) const = 0;

 protected:
  // These may be called from any thread. All but NotifyCancelled may run the call on that thread
  // for one time slice.
  void NotifyReadDone(bool has_message);
  void NotifyWriteDone(bool ok);
  void NotifyCancelled();
  // The last notification. It may destroy this stream.
  void NotifyDone();

 private:
  std::shared_ptr<Call> call_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_STREAM_H_
