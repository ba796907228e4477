// Sinks that store a result in memory.

#ifndef TILECAST_SINK_H_
#define TILECAST_SINK_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/tensor/tensor_sink.h"
#include "tilecast/tensor.h"

namespace tilecast {

// Collects a result as a Tensor.
class TensorBuilder final : public TensorSink {
 public:
  // RESOURCE_EXHAUSTED if the allocation fails.
  absl::Status Start(const TensorType& type) override;
  absl::Status Write(int64_t offset, const TensorReader& chunk) override;
  std::byte* GetDestination() override { return elements_.data(); }
  bool restartable() const override { return true; }

  // Once per successful call.
  Tensor Take();

 private:
  TensorType type_;
  Buffer elements_;
  std::vector<Buffer> string_bytes_;
};

// Puts a numeric result at the start of the caller's memory. Reusing memory is the fastest way to
// receive, because faulting in fresh pages costs as much as the network.
class MemorySink final : public TensorSink {
 public:
  explicit MemorySink(std::span<std::byte> memory) : memory_(memory) {}

  // INVALID_ARGUMENT if the result does not fit.
  absl::Status Start(const TensorType& type) override;
  absl::Status Write(int64_t offset, const TensorReader& chunk) override;
  std::byte* GetDestination() override { return memory_.data(); }
  bool restartable() const override { return true; }

 private:
  std::span<std::byte> memory_;
};

}  // namespace tilecast

#endif  // TILECAST_SINK_H_
