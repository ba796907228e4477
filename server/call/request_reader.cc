#include "server/call/request_reader.h"

#include "absl/status/status_macros.h"

namespace tilecast {

using google::protobuf::Message;

void RequestReader::StartRead() {
  Clear();
  state_ = State::kReading;
  stream_.StartRead();
}

void RequestReader::StartReadHalfClose() {
  state_ = State::kAwaitingHalfClose;
  stream_.StartReadHalfClose();
}

void RequestReader::OnReadDone(bool has_message) {
  if (state_ == State::kAwaitingHalfClose) {
    state_ = has_message ? State::kReceivedUnexpected : State::kReceivedLast;
  } else {
    state_ = has_message ? State::kReceived : State::kHalfClosed;
  }
}

absl::Status RequestReader::EstimateMemory(const Message& prototype) {
  if (!request_memory_) {
    ABSL_ASSIGN_OR_RETURN(request_memory_, stream_.EstimateRequestMemory(prototype));
  }
  return absl::OkStatus();
}

absl::StatusOr<Message*> RequestReader::Decode(const Message& prototype) {
  state_ = state_ == State::kReceivedLast ? State::kHalfClosed : State::kIdle;
  Message* request = prototype.New(&arena_.emplace());
  ABSL_RETURN_IF_ERROR(stream_.DecodeRequest(*request));
  return request;
}

void RequestReader::Clear() {
  stream_.DiscardRequest();
  request_memory_.reset();
  arena_.reset();
}

}  // namespace tilecast
