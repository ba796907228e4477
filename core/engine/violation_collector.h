// Gathers the elements that fail a plan's checks.

#ifndef TILECAST_CORE_ENGINE_VIOLATION_COLLECTOR_H_
#define TILECAST_CORE_ENGINE_VIOLATION_COLLECTOR_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/engine/check_failure.h"
#include "core/engine/step.h"
#include "core/tensor/number.h"
#include "core/tensor/shape.h"

namespace tilecast {

// Counts the violations of each check, and keeps the first few of each in row-major order.
class ViolationCollector {
 public:
  // A run of elements that went through a step, some of which failed.
  struct FailedRun {
    int64_t count;
    int64_t violation_count;
    bool positions_ascend;
    // From an index within the run to the position that a report shows.
    absl::FunctionRef<int64_t(int64_t)> map_position;
    absl::FunctionRef<std::optional<v1::Violation>(int64_t)> find_violation;
  };

  // REQUIRES: `step` sees each of its elements once, and outlives this object.
  void Add(const Step& step, const FailedRun& run);

  // The earliest step that has failed, or null.
  const Step* GetFirstFailedStep() const {
    return checks_.empty() ? nullptr : checks_.begin()->second.step;
  }

  // Whether a check before `order` has failed, so that later ones cannot change the result.
  bool HasFailedBefore(int order) const {
    return !checks_.empty() && checks_.begin()->first < order;
  }

  // Describes GetFirstFailedStep(). Positions are within `shape`. `is_complete` means that the step
  // has seen all of its elements.
  CheckFailure MakeFailure(Dims shape, bool is_complete) const;

 private:
  struct CheckViolations {
    const Step* step;
    int64_t violation_count = 0;
    std::map<int64_t, v1::Violation> first_violations;  // By position.
  };

  std::map<int, CheckViolations> checks_;  // By order.
};

// Prefixes the name with the op's index and sets it in the report, unless `order` is a spec's.
CheckDescription AddOpIndex(CheckDescription description, int order);

// "[-128, 127]".
std::string FormatRange(Element element, Number minimum, Number maximum);

// The same for all finite values of a real `element`.
std::string FormatRange(Element element);

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_VIOLATION_COLLECTOR_H_
