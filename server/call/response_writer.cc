#include "server/call/response_writer.h"

#include <utility>

namespace tilecast {

absl::StatusOr<int64_t> ResponseWriter::Enqueue(const google::protobuf::Message& reply) {
  absl::StatusOr<int64_t> size = stream_.EncodeReply(reply);
  has_queued_reply_ = size.ok();
  return size;
}

void ResponseWriter::Abort(absl::Status status) {
  has_queued_reply_ = false;
  if (!is_finished_) status_ = std::move(status);
}

bool ResponseWriter::MaybeStartWrite() {
  if (is_writing_ || is_finished_) return false;
  if (std::exchange(has_queued_reply_, false)) {
    is_writing_ = true;
    // An error status could overtake the reply, so only OK shares its write.
    is_finished_ = status_ && status_->ok();
    if (is_finished_) {
      stream_.StartWriteAndFinish();
    } else {
      stream_.StartWrite();
    }
    return true;
  }
  if (!status_) return false;
  is_finished_ = true;
  stream_.Finish(*status_);
  return true;
}

}  // namespace tilecast
