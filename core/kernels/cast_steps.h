// Chooses the loops of a cast.

#ifndef TILECAST_CORE_KERNELS_CAST_STEPS_H_
#define TILECAST_CORE_KERNELS_CAST_STEPS_H_

#include <vector>

#include "core/kernels/cast.h"

namespace tilecast {

// Fastest first, and none for a cast that changes nothing. The last takes any values, and returns
// how many the rule refuses. The others return more than 0 if they met a value that needs the next.
std::vector<Caster::Steps> PlanChains(const CastRule& rule);

}  // namespace tilecast

#endif  // TILECAST_CORE_KERNELS_CAST_STEPS_H_
