// What the engine refuses. docs/limits.md lists these for operators.

#ifndef TILECAST_CORE_ENGINE_ENGINE_LIMITS_H_
#define TILECAST_CORE_ENGINE_ENGINE_LIMITS_H_

#include <cstdint>

#include "core/base/limit.h"

namespace tilecast {

struct EngineLimits {
  Limit result_size{"--max-result-size", "the size of a tensor or its result", Limit::Unit::kBytes,
                    int64_t{1} << 40};
  Limit ops{"--max-ops", "the number of ops in a request", Limit::Unit::kCount, 64};
};

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_ENGINE_LIMITS_H_
