#include "core/engine/arithmetic_fusion.h"

#include <algorithm>
#include <array>

namespace tilecast {
namespace {

constexpr size_t kMaxFusedSteps = 8;

}  // namespace

size_t CountFusibleSteps(std::span<const std::unique_ptr<Step>> steps) {
  size_t count = steps.front()->traits().casts_uint8_to_float ? 1 : 0;
  while (count < std::min(steps.size(), kMaxFusedSteps) && steps[count]->traits().arithmetic)
    ++count;
  return count;
}

bool TryRunFused(std::span<const std::unique_ptr<Step>> steps, ElementRun run, std::byte* out) {
  const Step::Traits& first = steps.front()->traits();
  const Step::Traits& last = steps.back()->traits();
  if (first.casts_uint8_to_float) steps = steps.subspan(1);
  std::array<ArithmeticTerm, kMaxFusedSteps> terms;
  const ArithmeticChain chain = {.element = last.arithmetic->element,
                                 .terms = std::span(terms).first(steps.size()),
                                 .reads_uint8 = first.casts_uint8_to_float,
                                 .counts_overflows = CanFail(steps)};

  for (int64_t done = 0, count = 0; done < run.count; done += count) {
    count = run.count - done;
    for (size_t i = 0; i < steps.size(); ++i) {
      const OperandRun operands = steps[i]->operands().GetRun(run.position + done, count);
      terms[i] = {steps[i]->traits().arithmetic->arithmetic, operands.arrays[0],
                  operands.is_uniform};
      count = operands.count;
    }
    if (RunArithmetic(chain, run.values + done * first.input_size, count,
                      out + done * last.output_size) > 0) {
      return false;
    }
  }
  return true;
}

}  // namespace tilecast
