// The receiving half of a call.

#ifndef TILECAST_SERVER_CALL_REQUEST_READER_H_
#define TILECAST_SERVER_CALL_REQUEST_READER_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/message.h"
#include "server/call/stream.h"

namespace tilecast {

// Reads requests from a Stream one at a time, and owns the decoded request.
class RequestReader {
 public:
  enum class State : uint8_t {
    kIdle,
    kReading,
    kReceived,            // An encoded request is buffered.
    kAwaitingHalfClose,   // As kReceived, with StartReadHalfClose pending.
    kReceivedLast,        // As kReceived, and the client has half-closed.
    kReceivedUnexpected,  // A message arrived instead of the half-close.
    kHalfClosed,
  };

  explicit RequestReader(Stream& stream) : stream_(stream) {}

  State state() const { return state_; }
  bool is_pending() const {
    return state_ == State::kReading || state_ == State::kAwaitingHalfClose;
  }

  // The encoded size of the request that is buffered, or 0.
  int64_t GetBufferedBytes() const { return is_pending() ? 0 : stream_.GetRequestSize(); }

  // The result of EstimateMemory, or 0 before it and after Clear.
  int64_t request_memory() const { return request_memory_.value_or(0); }

  // Clears the previous request. REQUIRES: kIdle.
  void StartRead();
  // REQUIRES: kReceived.
  void StartReadHalfClose();
  void OnReadDone(bool has_message);

  // REQUIRES: kReceived or kReceivedLast. The decoded request lives until Clear.
  absl::Status EstimateMemory(const google::protobuf::Message& prototype);
  absl::StatusOr<google::protobuf::Message*> Decode(const google::protobuf::Message& prototype);

  // Frees the request in both forms. REQUIRES: no read is pending.
  void Clear();

 private:
  Stream& stream_;
  State state_ = State::kIdle;
  std::optional<int64_t> request_memory_;
  std::optional<google::protobuf::Arena> arena_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_REQUEST_READER_H_
