// The destination of a result.

#ifndef TILECAST_CORE_TENSOR_TENSOR_SINK_H_
#define TILECAST_CORE_TENSOR_TENSOR_SINK_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "core/tensor/tensor_reader.h"
#include "core/tensor/tensor_type.h"

namespace tilecast {

// Receives a result chunk by chunk, on the thread that made the call. Its error ends the call. What
// it received is the whole result only if the call returns OK.
class TensorSink {
 public:
  virtual ~TensorSink() = default;

  // Announces the type of the whole result.
  virtual absl::Status Start(const TensorType& type) = 0;

  // Receives the row-major elements from index `offset` on. `chunk` is valid only during the call.
  virtual absl::Status Write(int64_t offset, const TensorReader& chunk) = 0;

  // After Start: the array for the whole result, if the sink has one. An engine in the same process
  // then computes numbers directly into it, and does not call Write.
  virtual std::byte* GetDestination() { return nullptr; }

  // Whether Start may be called again, which discards what was written. If not, a call that has
  // begun to deliver is never replayed.
  virtual bool restartable() const { return false; }
};

}  // namespace tilecast

#endif  // TILECAST_CORE_TENSOR_TENSOR_SINK_H_
