#include "core/engine/violation_collector.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace tilecast {
namespace {

constexpr size_t kMaxViolations = 10;

std::string FormatRule(const v1::Violation& violation) {
  switch (violation.kind()) {
    case v1::KIND_BELOW_MINIMUM: return "below the minimum " + violation.expected();
    case v1::KIND_ABOVE_MAXIMUM: return "above the maximum " + violation.expected();
    case v1::KIND_NAN: return "not within the bounds " + violation.expected();
    default: return "outside the range " + violation.expected();
  }
}

}  // namespace

void ViolationCollector::Add(const Step& step, const FailedRun& run) {
  CheckViolations& check = checks_.try_emplace(step.order(), &step).first->second;
  check.violation_count += run.violation_count;
  std::map<int64_t, v1::Violation>& kept = check.first_violations;
  const auto is_early_enough = [&](int64_t position) {
    return kept.size() < kMaxViolations || position < kept.rbegin()->first;
  };

  if (run.positions_ascend && !is_early_enough(run.map_position(0))) return;

  // After a layout op, positions come in any order. Sorting them first bounds how many violations
  // are formatted only to be displaced.
  std::vector<std::pair<int64_t, int64_t>> candidates;
  for (int64_t index = 0; index < run.count; ++index) {
    const int64_t position = run.map_position(index);
    if (is_early_enough(position)) candidates.emplace_back(position, index);
  }
  std::ranges::sort(candidates);
  for (const auto& [position, index] : candidates) {
    if (!is_early_enough(position)) break;
    if (kept.contains(position)) continue;  // A copy of an element that is listed.
    if (std::optional<v1::Violation> violation = run.find_violation(index)) {
      kept.emplace(position, *std::move(violation));
      if (kept.size() > kMaxViolations) kept.erase(std::prev(kept.end()));
    }
  }
}

CheckFailure ViolationCollector::MakeFailure(Dims shape, bool is_complete) const {
  const auto& [order, check] = *checks_.begin();
  auto [report, name, advice] = AddOpIndex(check.step->DescribeCheck(), order);
  report.set_count(check.violation_count);
  for (const auto& [position, violation] : check.first_violations) {
    const Shape index = UnravelIndex(position, shape);
    (*report.add_violations() = violation).mutable_index()->Assign(index.begin(), index.end());
  }
  const auto& [position, first] = *check.first_violations.begin();
  const std::string message =
      absl::StrCat(name, ": element ", FormatDims(UnravelIndex(position, shape)), " is ",
                   first.actual(), ", ", FormatRule(first), " (", is_complete ? "" : "at least ",
                   FormatCount(check.violation_count, "element"),
                   first.kind() == v1::KIND_OVERFLOW ? " out of range)" : " out of bounds)",
                   advice.empty() ? "" : "; ", advice);
  return {absl::OutOfRangeError(message), std::move(report)};
}

CheckDescription AddOpIndex(CheckDescription description, int order) {
  if (order != kInputSpecOrder && order != kOutputSpecOrder) {
    description.report.set_op_index(order);
    description.name = absl::StrCat("op ", order, ": ", description.name);
  }
  return description;
}

std::string FormatRange(Element element, Number minimum, Number maximum) {
  return absl::StrCat("[", FormatNumber(element, minimum), ", ", FormatNumber(element, maximum),
                      "]");
}

std::string FormatRange(Element element) {
  return FormatRange(element, GetMinValue(element), GetMaxValue(element));
}

}  // namespace tilecast
