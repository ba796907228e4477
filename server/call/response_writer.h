// The sending half of a call.

#ifndef TILECAST_SERVER_CALL_RESPONSE_WRITER_H_
#define TILECAST_SERVER_CALL_RESPONSE_WRITER_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "server/call/stream.h"

namespace tilecast {

// Queues at most one reply behind the one being written. Finishes the stream exactly once, after
// the replies, and never with a write pending.
class ResponseWriter {
 public:
  explicit ResponseWriter(Stream& stream) : stream_(stream) {}

  bool can_enqueue() const { return !status_ && !has_queued_reply_; }
  bool is_writing() const { return is_writing_; }
  const std::optional<absl::Status>& status() const { return status_; }

  // Returns the encoded size of `reply`. REQUIRES: can_enqueue().
  absl::StatusOr<int64_t> Enqueue(const google::protobuf::Message& reply);

  // Sets the status that follows any queued reply. REQUIRES: !status().
  void SetStatus(absl::Status status) { status_ = std::move(status); }

  // Drops any queued reply, and replaces the status unless it has been sent.
  void Abort(absl::Status status);

  // Starts the next write, or finishes the stream. Returns false if neither is possible now.
  bool MaybeStartWrite();
  void OnWriteDone() { is_writing_ = false; }

 private:
  Stream& stream_;
  std::optional<absl::Status> status_;
  bool has_queued_reply_ = false;
  bool is_writing_ = false;
  bool is_finished_ = false;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_RESPONSE_WRITER_H_
