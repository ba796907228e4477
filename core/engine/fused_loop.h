// Runs a list of steps in one pass over memory.

#ifndef TILECAST_CORE_ENGINE_FUSED_LOOP_H_
#define TILECAST_CORE_ENGINE_FUSED_LOOP_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/engine/plan.h"
#include "core/engine/step.h"
#include "core/engine/violation_collector.h"

namespace tilecast {

// Takes each block of `run` through all `steps` while it is in the L1 cache.
//
// The results go to `out`, which may be null if only the checks matter. They are meaningless once
// a step has failed. The layouts of `origin`, last to first, map a position to the one that a
// report shows. REQUIRES: unless `steps` is empty or `out` null, some step writes.
void RunSteps(std::span<const std::unique_ptr<Step>> steps, ElementRun run, std::byte* out,
              std::span<const Stage> origin, ViolationCollector& violations);

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_FUSED_LOOP_H_
