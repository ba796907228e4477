#include "core/engine/executor.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/engine/fused_loop.h"

namespace tilecast {
namespace {

// Lets a sink take the output window's buffer without a copy.
class WindowReader final : public ArrayReader {
 public:
  WindowReader(const Dtype& dtype, Window& window)
      : ArrayReader({&dtype, {window.end() - window.begin()}, window.end() - window.begin()},
                    window.GetData(window.begin())),
        window_(window) {}

  absl::StatusOr<absl::Cord> ToCord() const override {
    return type().count == 0 ? absl::Cord() : window_.Share();
  }

 private:
  Window& window_;
};

}  // namespace

Executor::Executor(Plan plan, const Options& options)
    : plan_(std::move(plan)),
      result_size_(options.result_size),
      input_(plan_.input, options.input),
      stages_(plan_, input_, violations_) {
  const TensorType& result = plan_.output;
  if (!plan_.ComputesResult()) return;

  int64_t capacity =
      std::min({result.count, options.max_chunk_count, kChunkBytes / result.dtype->size()});
  const Stage& last = plan_.stages.back();
  const int64_t period = last.layout.GetPeriod();
  // A chunk of strings can end anywhere, so the next one need not start where a period does.
  chunks_repeat_ = last.steps.empty() && period <= capacity && capacity < result.count &&
                   !result.dtype->is_string();
  if (chunks_repeat_) capacity -= capacity % period;
  output_ = Window(capacity, result.dtype->size());
}

absl::Status Executor::AddChunk(const TensorReader& chunk) {
  ABSL_RETURN_IF_ERROR(input_.AddChunk(chunk));
  return CheckStringSizes();
}

double Executor::EstimateResultStringBytes() const {
  const InputStream::StringSizes& sizes = input_.string_sizes();
  if (sizes.total == 0) return 0;
  double bytes = sizes.total;
  for (const Stage& stage : plan_.stages) bytes *= static_cast<double>(stage.layout.CountCopies());
  return std::min(bytes,
                  static_cast<double>(sizes.longest) * static_cast<double>(plan_.output.count));
}

absl::Status Executor::CheckStringSizes() const {
  if (plan_.drops_elements) return absl::OkStatus();  // WriteChunk counts the strings that remain.
  constexpr double kMaxConvertibleBytes = 0x1p62;
  return result_size_.Check(
      static_cast<int64_t>(std::min(EstimateResultStringBytes(), kMaxConvertibleBytes)));
}

int64_t Executor::EstimateMemory() const {
  if (plan_.type_failure && !plan_.validate_only) return 0;
  int64_t bytes = stages_.EstimateMemory() + output_.EstimateMemory();
  if (stages_.copies_strings() && output_.capacity() > 0) {
    const InputStream::StringSizes& sizes = input_.string_sizes();
    // A tile can repeat the latest chunk's strings, up to what a slice copies.
    const double repeated = std::min(EstimateResultStringBytes(), 3.0 * kChunkBytes);
    bytes += sizes.in_latest_chunk + sizes.longest + static_cast<int64_t>(repeated);
  }
  return bytes;
}

int64_t Executor::EstimateWorkBytes() const {
  constexpr int64_t kMaxCountedElements = int64_t{1} << 30;
  int64_t bytes = 0;
  for (const Stage& stage : plan_.stages) {
    bytes += std::min(stage.layout.count(), kMaxCountedElements) *
             std::max(stage.input_size, stage.output_size) *
             std::max<int64_t>(1, std::ssize(stage.steps));
  }
  return bytes;
}

absl::StatusOr<Executor::Progress> Executor::RunSlice(TensorSink& sink) {
  if (plan_.type_failure &&
      (!plan_.validate_only || plan_.type_failure->report.stage() == v1::STAGE_INPUT_SPEC)) {
    return Progress::kFailedCheck;
  }
  stages_.StartSlice();
  const auto must_stop = [&] { return !plan_.validate_only && violations_.GetFirstFailedStep(); };

  ABSL_ASSIGN_OR_RETURN(const bool is_input_checked, CheckInput());
  if (must_stop()) return ReportViolations();
  if (!is_input_checked) return Progress::kWorking;

  const bool needs_values =
      output_.capacity() > 0 && !violations_.HasFailedBefore(kOutputSpecOrder);
  if (needs_values && output_.end() < plan_.output.count) {
    if (!plan_.validate_only && !is_sink_started_ && sink.restartable()) {
      ABSL_RETURN_IF_ERROR(StartSink(sink));
    }
    ABSL_ASSIGN_OR_RETURN(const bool is_filled, FillChunk());
    if (must_stop()) return ReportViolations();
    if (!is_filled) return GetWaitReason();
    if (output_.end() < plan_.output.count) {
      ABSL_RETURN_IF_ERROR(WriteChunk(sink));
      return Progress::kWorking;
    }
  }

  ABSL_ASSIGN_OR_RETURN(const bool is_drained, stages_.Drain());
  if (must_stop()) return ReportViolations();
  return is_drained ? Finish(sink) : GetWaitReason();
}

Executor::Progress Executor::GetWaitReason() const {
  return stages_.needs_input() ? Progress::kNeedsInput : Progress::kWorking;
}

// The input that has arrived meets its spec before any of it is used. Returns whether it all has
// been checked.
absl::StatusOr<bool> Executor::CheckInput() {
  if (!plan_.input_check || input_checked_end_ == input_.end()) return true;
  const int64_t count = std::min(input_.end() - input_checked_end_, 2 * stages_.slice_count());
  ABSL_RETURN_IF_ERROR(
      input_.Read(input_checked_end_, count, [&](const std::byte* values, int64_t run_count) {
        RunSteps({&plan_.input_check, 1}, {input_checked_end_, values, run_count}, nullptr, {},
                 violations_);
        input_checked_end_ += run_count;
      }));
  return input_checked_end_ == input_.end();
}

// For a restartable sink. Any other starts only with the first chunk, so that it sees nothing of a
// small tensor that fails.
absl::Status Executor::StartSink(TensorSink& sink) {
  is_sink_started_ = true;
  ABSL_RETURN_IF_ERROR(sink.Start(plan_.output));
  if (plan_.output.dtype->is_string()) return absl::OkStatus();
  if (std::byte* destination = sink.GetDestination()) {
    output_.Borrow(destination, plan_.output.count);
    writes_in_place_ = true;
  }
  return absl::OkStatus();
}

// Returns whether `output_` holds a complete chunk.
absl::StatusOr<bool> Executor::FillChunk() {
  const int64_t result_count = plan_.output.count;
  if (std::exchange(is_chunk_full_, false)) {
    if (chunks_repeat_) {
      output_.Repeat(std::min(output_.capacity(), result_count - output_.end()));
      CheckOutput(output_.begin());
      return is_chunk_full_ = true;
    }
    output_.MoveTo(output_.end());
  }

  const int64_t end =
      output_.begin() + std::min(output_.capacity(), result_count - output_.begin());
  while (!is_chunk_full_ && stages_.can_continue() &&
         !violations_.HasFailedBefore(kOutputSpecOrder)) {
    const int64_t begin = output_.end();
    ABSL_ASSIGN_OR_RETURN(const int64_t count, stages_.Produce(begin, end, output_.GetTail()));
    if (plan_.output.dtype->is_string()) {
      const int64_t min_count = begin == output_.begin() ? 1 : 0;
      is_chunk_full_ =
          count > output_.AppendStrings(count, min_count, kChunkBytes - output_.string_bytes(),
                                        stages_.copies_strings());
    } else {
      output_.Append(count);
      CheckOutput(begin);
    }
    is_chunk_full_ |= output_.end() == end;
  }
  return is_chunk_full_;
}

void Executor::CheckOutput(int64_t begin) {
  if (!plan_.output_check) return;
  RunSteps({&plan_.output_check, 1}, {begin, output_.GetData(begin), output_.end() - begin},
           nullptr, {}, violations_);
}

absl::Status Executor::WriteChunk(TensorSink& sink) {
  written_string_bytes_ += output_.string_bytes();
  ABSL_RETURN_IF_ERROR(result_size_.Check(written_string_bytes_));
  if (plan_.validate_only || writes_in_place_) return absl::OkStatus();
  if (!std::exchange(is_sink_started_, true)) ABSL_RETURN_IF_ERROR(sink.Start(plan_.output));
  return sink.Write(output_.begin(), WindowReader(*plan_.output.dtype, output_));
}

// Every check has seen all of its elements.
absl::StatusOr<Executor::Progress> Executor::Finish(TensorSink& sink) {
  if (!input_.is_closed()) return Progress::kNeedsInput;
  if (violations_.GetFirstFailedStep() != nullptr) return ReportViolations();
  if (plan_.type_failure) return Progress::kFailedCheck;
  ABSL_RETURN_IF_ERROR(WriteChunk(sink));
  return Progress::kDone;
}

Executor::Progress Executor::ReportViolations() {
  const Step& step = *violations_.GetFirstFailedStep();
  const bool is_output_check = &step == plan_.output_check.get();
  bool is_complete = stages_.IsComplete(step);
  if (is_output_check) is_complete = output_.end() == plan_.output.count;
  if (&step == plan_.input_check.get()) is_complete = input_checked_end_ == plan_.input.count;
  const Shape& shape = (is_output_check ? plan_.output : plan_.input).shape;
  value_failure_ = std::make_unique<CheckFailure>(violations_.MakeFailure(shape, is_complete));
  return Progress::kFailedCheck;
}

}  // namespace tilecast
