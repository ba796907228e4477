// Splits a call's input into messages.

#ifndef TILECAST_INTERNAL_CHUNKER_H_
#define TILECAST_INTERNAL_CHUNKER_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/synchronization/notification.h"
#include "tilecast/internal/connection.h"
#include "tilecast/source.h"

namespace tilecast::client_internal {

// The approximate size of a tensor's values in a message.
int64_t EstimateMessageBytes(const TensorView& tensor);

// Chunks of a large source in memory refer to that memory. gRPC can retain them briefly after the
// call ends, so the destructor waits until every chunk has been destroyed.
class Chunker {
 public:
  Chunker(const TensorSource& source, const Connection& connection);
  Chunker(const Chunker&) = delete;
  Chunker& operator=(const Chunker&) = delete;
  ~Chunker();

  int64_t offset() const { return offset_; }
  bool done() const { return offset_ == source_.type().count; }

  // Replaces `chunk` with a 1-D tensor of the next elements: up to kChunkBytes, or one string.
  absl::Status Next(tensorflow::TensorProto& chunk);

  // Seeks back to `offset`. Returns false if the source is not repeatable.
  bool Rewind(int64_t offset);

 private:
  absl::Status ReadNumbers(tensorflow::TensorProto& chunk);
  absl::Status ReadStrings(tensorflow::TensorProto& chunk);

  const TensorSource& source_;
  const Connection& connection_;
  int64_t offset_ = 0;
  absl::Cord external_cord_;  // All of the source's memory, or empty.
  absl::Notification cord_released_;
  std::vector<std::string_view> buffered_strings_;  // Read but not yet sent; the next one is last.
};

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_CHUNKER_H_
