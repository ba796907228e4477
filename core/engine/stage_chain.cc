#include "core/engine/stage_chain.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "core/engine/fused_loop.h"
#include "core/kernels/strided_copy.h"

namespace tilecast {
namespace {

constexpr int kNoCheck = INT32_MAX;

// The fixed cost of producing a range, in elements. A longer gap is skipped instead of produced.
constexpr int64_t kMinWork = 1024;

int FindFirstCheckOrder(const Stage& stage) {
  for (const std::unique_ptr<Step>& step : stage.steps) {
    if (step->traits().can_fail) return step->order();
  }
  return kNoCheck;
}

}  // namespace

StageChain::StageChain(const Plan& plan, InputStream& input, ViolationCollector& violations)
    : stages_(plan.stages),
      input_(input),
      violations_(violations),
      copies_strings_(plan.input.dtype->is_string() && !input.is_whole()) {
  int64_t pass_count = 0;
  for (const Stage& stage : stages_) {
    pass_count += 1 + std::ssize(stage.steps);
    states_.push_back({.first_check_order = FindFirstCheckOrder(stage)});
  }
  // A window is needed only if a result or a later check reads from it.
  bool is_read = plan.ComputesResult();
  for (size_t index = stages_.size(); index-- > 1;) {
    const Stage& stage = stages_[index];
    State& state = states_[index];
    is_read = is_read || state.first_check_order != kNoCheck;
    if (!is_read) continue;
    const int64_t chunk_count = kChunkBytes / stage.input_size;
    if (!stage.steps.empty()) {
      state.staging = Window(std::min(stage.layout.count(), chunk_count), stage.input_size);
    }
    if (ReadsInputInPlace(index)) continue;
    // Only the first stage is cheap to run again, since it has no window to refill.
    state.min_window = stage.layout.GetMinWindow(/*can_reread=*/index == 1 && input.is_whole());
    const int64_t dense_count = std::min(stage.layout.GetDenseExtent(kMinWork), chunk_count);
    state.window = Window(std::max(state.min_window, dense_count), stage.input_size);
  }
  slice_count_ = (int64_t{1} << 22) / std::max<int64_t>(8, pass_count);
}

void StageChain::StartSlice() {
  work_left_ = 2 * slice_count_;
  needs_input_ = false;
}

bool StageChain::ReadsInputInPlace(size_t index) const {
  return index == 1 && stages_[0].steps.empty() && input_.data() != nullptr;
}

// Whether a step of an earlier stage has failed, so that this stage's input is meaningless.
bool StageChain::IsObsolete(size_t index) const {
  return std::ranges::any_of(stages_.first(index), [&](const Stage& stage) {
    return !stage.steps.empty() && violations_.HasFailedBefore(stage.steps.back()->order() + 1);
  });
}

absl::StatusOr<int64_t> StageChain::Produce(size_t index, int64_t begin, int64_t end,
                                            std::byte* out) {
  State& state = states_[index];
  if (begin > state.checked_end) {
    ABSL_ASSIGN_OR_RETURN(const bool has_caught_up, CheckUpTo(index, begin));
    if (!has_caught_up) return 0;
  }
  ABSL_ASSIGN_OR_RETURN(const int64_t count, index == 0 ? RunFirstStage(begin, end, out)
                                                        : RunLaterStage(index, begin, end, out));
  state.checked_end = std::max(state.checked_end, begin + count);
  work_left_ -= std::max(count, kMinWork);
  return count;
}

// Runs a stage for its checks alone, until they have seen the elements before `end`.
absl::StatusOr<bool> StageChain::CheckUpTo(size_t index, int64_t end) {
  State& state = states_[index];
  if (violations_.HasFailedBefore(state.first_check_order) || state.first_check_order == kNoCheck) {
    // The first stage still has to read the input, to find values that their dtype cannot hold.
    state.checked_end = std::max(state.checked_end, index > 0 ? end : input_.decoded_end());
  }
  while (state.checked_end < end && can_continue()) {
    if (violations_.HasFailedBefore(state.first_check_order) && index > 0) return true;
    ABSL_RETURN_IF_ERROR(Produce(index, state.checked_end, end, nullptr).status());
  }
  return state.checked_end >= end;
}

absl::StatusOr<bool> StageChain::Drain(size_t stage_count) {
  // The last stage goes first, since it pulls elements that the earlier ones would pass by.
  for (size_t index = stage_count; index-- > 0;) {
    ABSL_ASSIGN_OR_RETURN(const bool is_done, CheckUpTo(index, stages_[index].layout.count()));
    if (!is_done) return false;
  }
  return true;
}

absl::StatusOr<int64_t> StageChain::RunFirstStage(int64_t begin, int64_t end, std::byte* out) {
  const int64_t count = std::min({end - begin, input_.end() - begin, slice_count_});
  if (count == 0) {
    needs_input_ = true;
    return 0;
  }
  const Stage& stage = stages_[0];
  int64_t position = begin;
  ABSL_RETURN_IF_ERROR(input_.Read(begin, count, [&](const std::byte* values, int64_t run_count) {
    std::byte* results = out == nullptr ? nullptr : out + (position - begin) * stage.output_size;
    if (!stage.steps.empty()) {
      RunSteps(stage.steps, {position, values, run_count}, results, {}, violations_);
    } else if (results != nullptr) {
      std::copy_n(values, run_count * stage.output_size, results);
    }
    position += run_count;
  }));
  return count;
}

absl::StatusOr<int64_t> StageChain::RunLaterStage(size_t index, int64_t begin, int64_t end,
                                                  std::byte* out) {
  const Stage& stage = stages_[index];
  State& state = states_[index];
  InputRange source = {input_.data(), stage.input_size};
  if (!ReadsInputInPlace(index)) {
    ABSL_ASSIGN_OR_RETURN(const bool is_loaded, LoadSegment(index, begin));
    if (!is_loaded) return 0;
    source = {state.window.GetData(state.window.begin()), stage.input_size, state.window.begin()};
    end = std::min(end, state.segment.output_end);
  }

  const int64_t max_count =
      stage.steps.empty() ? 2 * slice_count_ : std::min(slice_count_, state.staging.capacity());
  if (end - begin > max_count) end = stage.layout.GetAlignedEnd(begin, max_count);
  std::byte* copied = stage.steps.empty() ? out : state.staging.GetTail();
  CopyStrided(stage.layout, source, begin, end, copied);
  RunSteps(stage.steps, {begin, copied, end - begin}, out, stages_.subspan(1, index), violations_);
  return end - begin;
}

// Fills a stage's window with the input of the segment that has `position`. Returns whether it is
// ready.
absl::StatusOr<bool> StageChain::LoadSegment(size_t index, int64_t position) {
  const StridedLayout& layout = stages_[index].layout;
  State& state = states_[index];
  Window& window = state.window;
  if (position >= state.segment.output_end) {
    int64_t capacity = window.capacity();
    if (copies_strings_) {  // Strings have any length, so wait for no more than the layout needs.
      const int64_t arrived = index == 1 ? input_.end() - layout.MapPosition(position) : 0;
      capacity = std::clamp(arrived, state.min_window, capacity);
    }
    state.segment = layout.GetSegment(position, capacity);
    // A larger segment can start before `position`, in input that smaller ones have consumed.
    window.MoveTo(copies_strings_ ? std::max(state.segment.input_begin, window.end())
                                  : state.segment.input_begin);
  }

  while (window.end() < state.segment.input_end && can_continue() && !IsObsolete(index)) {
    ABSL_ASSIGN_OR_RETURN(const int64_t count, Produce(index - 1, window.end(),
                                                       state.segment.input_end, window.GetTail()));
    if (copies_strings_) {
      // Copied bytes count as work, so the window grows by a bounded amount in each slice.
      const int64_t old_bytes = window.string_bytes();
      window.AppendStrings(count, /*min_count=*/1, kChunkBytes, /*copy_bytes=*/true);
      work_left_ -= window.string_bytes() - old_bytes;
    } else {
      window.Append(count);
    }
  }
  if (window.end() < state.segment.input_end) return false;

  // Earlier checks finish before the last segment, so for a small tensor the earliest one reports.
  if (state.segment.output_end == layout.count()) {
    ABSL_ASSIGN_OR_RETURN(const bool is_drained, Drain(index));
    if (!is_drained) return false;
    for (State& earlier : std::span(states_).first(index)) {
      earlier.window = {};
      earlier.staging = {};
    }
  }
  return !IsObsolete(index);
}

bool StageChain::IsComplete(const Step& step) const {
  for (size_t index = 0; index < stages_.size(); ++index) {
    if (std::ranges::contains(stages_[index].steps, &step, &std::unique_ptr<Step>::get)) {
      return states_[index].checked_end == stages_[index].layout.count();
    }
  }
  return false;
}

int64_t StageChain::EstimateMemory() const {
  int64_t bytes = 0;
  for (size_t index = 0; index < stages_.size(); ++index) {
    bytes += states_[index].window.EstimateMemory() + states_[index].staging.EstimateMemory();
    for (const std::unique_ptr<Step>& step : stages_[index].steps) {
      bytes += step->GetConstantBytes() + step->operands().EstimateMemory();
    }
  }
  return bytes;
}

}  // namespace tilecast
