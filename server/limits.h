// The server's configurable limits, which docs/limits.md documents.

#ifndef TILECAST_SERVER_LIMITS_H_
#define TILECAST_SERVER_LIMITS_H_

#include <algorithm>
#include <cstdint>

#include "core/base/limit.h"
#include "core/engine/engine_limits.h"
#include "core/spec/spec.h"

namespace tilecast {

// The defaults derive from the budget: `Limits{.memory_budget = size}`.
struct Limits : EngineLimits {
  using enum Limit::Unit;

  int64_t memory_budget = 4096 * kMiB;

  Limit message_size{"--max-message-size", "the size of a message", kBytes,
                     std::min(512 * kMiB, memory_budget / 8)};
  Limit batch_items{"--max-batch-items", "the number of items in a batch message", kCount, 65'536};
  Limit streams{"--max-streams", "the number of open calls", kCount, 10'000};

  Limit spec_size{kDefaultSpecSizeLimit.flag, kDefaultSpecSizeLimit.subject, kBytes,
                  std::min(kDefaultSpecSizeLimit.value, memory_budget / 32)};
  Limit name_length{"--max-name-length", "the length of a spec's name", kBytes, 1024};
  Limit specs{"--max-specs", "the number of specs", kCount, 100'000};
  Limit versions{"--max-versions", "the number of versions of a spec", kCount, 10'000};
  Limit registry_size{"--max-registry-size", "the memory that all specs take", kBytes,
                      memory_budget / 4};
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_LIMITS_H_
