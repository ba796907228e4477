// Produces ranges of the last stage's output by pulling them through a plan's stages.

#ifndef TILECAST_CORE_ENGINE_STAGE_CHAIN_H_
#define TILECAST_CORE_ENGINE_STAGE_CHAIN_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/engine/input_stream.h"
#include "core/engine/plan.h"
#include "core/engine/violation_collector.h"
#include "core/engine/window.h"

namespace tilecast {

// No intermediate tensor exists whole: each stage after the first holds a window of the previous
// stage's output. A stage with a check also runs over the elements that no later stage reads, so
// that every check sees each of its elements once.
//
// Work is done in slices. A call may make progress and yet produce nothing, and is then repeated.
class StageChain {
 public:
  // Borrows all three.
  StageChain(const Plan& plan, InputStream& input, ViolationCollector& violations);

  // Starts a slice of about a millisecond.
  void StartSlice();

  // Whether the slice has time left, and has not run out of input.
  bool can_continue() const { return work_left_ > 0 && !needs_input_; }
  bool needs_input() const { return needs_input_; }

  // Writes the result from `begin` up to at most `end` to `out`, and returns the number of
  // elements. REQUIRES: `begin` is at least that of the previous call, and no step has failed.
  absl::StatusOr<int64_t> Produce(int64_t begin, int64_t end, std::byte* out) {
    return Produce(stages_.size() - 1, begin, end, out);
  }

  // Runs the checks that can still change the outcome over their remaining elements. Returns
  // whether they are complete. Produce may not be called afterwards.
  absl::StatusOr<bool> Drain() { return Drain(stages_.size()); }

  // Whether `step`, which belongs to a stage, has seen all of its elements.
  bool IsComplete(const Step& step) const;

  // Of the windows and the steps. It changes only with chunks of strings.
  int64_t EstimateMemory() const;

  // Whether windows of strings must copy their bytes, which a chunk does not keep alive.
  bool copies_strings() const { return copies_strings_; }

  // The most elements that one pass handles in a slice.
  int64_t slice_count() const { return slice_count_; }

 private:
  struct State {
    int first_check_order;    // INT32_MAX if no step can fail.
    int64_t checked_end = 0;  // The steps have seen the stage's elements before this position.
    int64_t min_window = 0;
    StridedLayout::Segment segment;  // What `window` holds, or is being filled with.
    Window window;
    Window staging;  // Between the copy and the steps.
  };

  bool ReadsInputInPlace(size_t index) const;
  bool IsObsolete(size_t index) const;
  absl::StatusOr<int64_t> Produce(size_t index, int64_t begin, int64_t end, std::byte* out);
  absl::StatusOr<int64_t> RunFirstStage(int64_t begin, int64_t end, std::byte* out);
  absl::StatusOr<int64_t> RunLaterStage(size_t index, int64_t begin, int64_t end, std::byte* out);
  absl::StatusOr<bool> LoadSegment(size_t index, int64_t position);
  absl::StatusOr<bool> CheckUpTo(size_t index, int64_t end);
  absl::StatusOr<bool> Drain(size_t stage_count);

  std::span<const Stage> stages_;
  InputStream& input_;
  ViolationCollector& violations_;
  absl::InlinedVector<State, 2> states_;
  bool copies_strings_;
  int64_t slice_count_;
  int64_t work_left_ = 0;  // In elements.
  bool needs_input_ = false;
};

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_STAGE_CHAIN_H_
