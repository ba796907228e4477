// Runs consecutive arithmetic steps as one loop, so that their instructions overlap.

#ifndef TILECAST_CORE_ENGINE_ARITHMETIC_FUSION_H_
#define TILECAST_CORE_ENGINE_ARITHMETIC_FUSION_H_

#include <cstddef>
#include <memory>
#include <span>

#include "core/engine/step.h"

namespace tilecast {

// How many leading `steps` form one loop. Fewer than two gain nothing.
size_t CountFusibleSteps(std::span<const std::unique_ptr<Step>> steps);

// Runs such `steps` on `run`. Returns false if one of them may have failed: only running them one
// at a time shows which.
bool TryRunFused(std::span<const std::unique_ptr<Step>> steps, ElementRun run, std::byte* out);

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_ARITHMETIC_FUSION_H_
