#include "core/engine/fused_loop.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "core/engine/arithmetic_fusion.h"

namespace tilecast {
namespace {

// Two blocks between steps, with operands and the streams in and out, fit an L1 cache of 32 KiB.
constexpr int64_t kBlockBytes = 8192;

// Without intermediate results, a block only bounds the search for a violation.
constexpr int64_t kMaxBlockCount = 16384;

void RunStep(Step& step, ElementRun block, std::byte* out, std::span<const Stage> origin,
             ViolationCollector& violations) {
  const Step::Traits& traits = step.traits();
  for (int64_t done = 0; done < block.count;) {
    const int64_t position = block.position + done;
    const std::byte* values = block.values + done * traits.input_size;
    const OperandRun operands = step.operands().GetRun(position, block.count - done);
    const int64_t violation_count = step.Apply(values, operands, out + done * traits.output_size);
    done += operands.count;
    if (violation_count == 0) continue;

    const auto map_position = [&](int64_t index) {
      int64_t mapped = position + index;
      for (const Stage& stage : origin | std::views::reverse)
        mapped = stage.layout.MapPosition(mapped);
      return mapped;
    };
    const auto find_violation = [&](int64_t index) {
      return step.FindViolation(values + index * traits.input_size,
                                step.operands().GetEntries(operands, index));
    };
    violations.Add(step,
                   {operands.count, violation_count, origin.empty(), map_position, find_violation});
  }
}

struct Destination {
  const Step* final_writer;  // Any other step writes to scratch memory.
  std::byte* out;
};

void RunBlock(std::span<const std::unique_ptr<Step>> steps, ElementRun block,
              Destination destination, std::span<const Stage> origin,
              ViolationCollector& violations) {
  alignas(64) std::array<std::array<std::byte, kBlockBytes>, 2> scratch;
  const auto get_results = [&](const Step& step) {
    if (&step == destination.final_writer) return destination.out;
    return scratch[block.values == scratch[0].data() ? 1 : 0].data();
  };
  while (!steps.empty() && !violations.HasFailedBefore(steps.front()->order())) {
    size_t count = CountFusibleSteps(steps);
    if (count < 2 || !TryRunFused(steps.first(count), block, get_results(*steps[count - 1]))) {
      count = 1;
      RunStep(*steps.front(), block, get_results(*steps.front()), origin, violations);
    }
    const Step& last = *steps[count - 1];
    if (last.traits().output_size > 0) block.values = get_results(last);
    steps = steps.subspan(count);
  }
}

}  // namespace

void RunSteps(std::span<const std::unique_ptr<Step>> steps, ElementRun run, std::byte* out,
              std::span<const Stage> origin, ViolationCollector& violations) {
  while (out == nullptr && !steps.empty() && !steps.back()->traits().can_fail) {
    steps = steps.first(steps.size() - 1);
  }
  if (steps.empty()) return;

  const Step* final_writer = nullptr;  // The step that writes to `out`.
  int64_t block_count = kMaxBlockCount;
  for (const std::unique_ptr<Step>& step : steps | std::views::reverse) {
    const int64_t size = step->traits().output_size;
    if (size == 0) continue;
    if (out != nullptr && final_writer == nullptr) {
      final_writer = step.get();
    } else {
      block_count = std::min(block_count, kBlockBytes / size);
    }
  }

  // One loop that cannot fail needs neither scratch memory nor a search.
  if (std::max<size_t>(1, CountFusibleSteps(steps)) == steps.size() && !CanFail(steps)) {
    block_count = run.count;
  }

  for (int64_t done = 0; done < run.count; done += block_count) {
    const ElementRun block = {run.position + done,
                              run.values + done * steps.front()->traits().input_size,
                              std::min(block_count, run.count - done)};
    std::byte* block_out = final_writer ? out + done * final_writer->traits().output_size : nullptr;
    RunBlock(steps, block, {final_writer, block_out}, origin, violations);
  }
}

}  // namespace tilecast
