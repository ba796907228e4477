// Executes a plan incrementally.

#ifndef TILECAST_CORE_ENGINE_EXECUTOR_H_
#define TILECAST_CORE_ENGINE_EXECUTOR_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "core/base/limit.h"
#include "core/engine/check_failure.h"
#include "core/engine/input_stream.h"
#include "core/engine/plan.h"
#include "core/engine/stage_chain.h"
#include "core/engine/violation_collector.h"
#include "core/engine/window.h"
#include "core/tensor/tensor_reader.h"
#include "core/tensor/tensor_sink.h"

namespace tilecast {

// Reads a tensor, and writes the result to a sink in chunks. Neither is ever built whole. No
// element that fails a check is passed to Write, and the last chunk comes only when all checks have
// passed.
//
// It blocks on nothing, and is for one thread at a time.
class Executor {
 public:
  struct Options {
    // The whole input. If null, the input comes by AddChunk. Borrowed.
    const TensorReader* input = nullptr;
    // A chunk has at most this many elements and kChunkBytes, or else one string.
    int64_t max_chunk_count = kChunkBytes;
    // For the bytes of a result's strings, which planning cannot know.
    Limit result_size;
  };

  enum class Progress : uint8_t {
    kWorking,
    kNeedsInput,  // Call AddChunk or CloseInput.
    kDone,
    kFailedCheck,  // See failure().
  };

  Executor(Plan plan, const Options& options);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  // Does about a millisecond of work at most, and writes at most one chunk. `sink` is the same in
  // each call, and is not used under `validate_only`. An empty result is one empty chunk.
  // REQUIRES: no earlier call returned kDone, kFailedCheck or an error.
  absl::StatusOr<Progress> RunSlice(TensorSink& sink);

  // `chunk` is borrowed until the next kNeedsInput.
  absl::Status AddChunk(const TensorReader& chunk);
  absl::Status CloseInput() { return input_.Close(); }

  // RESOURCE_EXHAUSTED if the strings that have arrived are certain to make the result too large.
  absl::Status CheckStringSizes() const;

  const Plan& plan() const { return plan_; }
  const InputStream& input() const { return input_; }
  const CheckFailure& failure() const {
    return value_failure_ ? *value_failure_ : *plan_.type_failure;
  }

  // The most elements in a chunk, or 0 if no values are computed.
  int64_t chunk_capacity() const { return output_.capacity(); }

  // An upper bound on the bytes of all strings of the result, given those that have arrived.
  double EstimateResultStringBytes() const;

  // The memory that the next slice needs. Apart from the ops' constants, none of it is allocated
  // before the first slice. It changes only with chunks of strings.
  int64_t EstimateMemory() const;

  // The duration of the whole execution, as the bytes that one pass would process in that time.
  int64_t EstimateWorkBytes() const;

 private:
  absl::Status StartSink(TensorSink& sink);
  absl::StatusOr<bool> CheckInput();
  absl::StatusOr<bool> FillChunk();
  void CheckOutput(int64_t begin);
  absl::Status WriteChunk(TensorSink& sink);
  absl::StatusOr<Progress> Finish(TensorSink& sink);
  Progress ReportViolations();
  Progress GetWaitReason() const;

  Plan plan_;
  Limit result_size_;
  InputStream input_;
  ViolationCollector violations_;
  StageChain stages_;
  Window output_;
  std::unique_ptr<CheckFailure> value_failure_;
  int64_t input_checked_end_ = 0;
  int64_t written_string_bytes_ = 0;
  bool chunks_repeat_ = false;  // The first chunk is then computed once and written many times.
  bool is_chunk_full_ = false;
  bool is_sink_started_ = false;
  bool writes_in_place_ = false;  // `output_` is the sink's destination.
};

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_EXECUTOR_H_
