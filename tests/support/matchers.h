// GoogleTest matchers for statuses.

#ifndef TILECAST_TESTS_SUPPORT_MATCHERS_H_
#define TILECAST_TESTS_SUPPORT_MATCHERS_H_

#include <string>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "tests/support/outcome.h"

namespace tilecast::test {

using enum absl::StatusCode;

inline absl::Status GetStatus(const absl::Status& status) { return status; }
inline const absl::Status& GetStatus(const Outcome& outcome) { return outcome.status; }
template <class T>
const absl::Status& GetStatus(const absl::StatusOr<T>& result) {
  return result.status();
}

inline void PrintTo(const Outcome& outcome, std::ostream* out) { *out << outcome.status; }

// With this code, and a message that has this text.
MATCHER_P2(Fails, code, text, "") {
  const absl::Status& status = GetStatus(arg);
  *result_listener << status;
  return status.code() == code && status.message().find(text) != std::string::npos;
}

MATCHER(Succeeds, "") {
  *result_listener << GetStatus(arg);
  return GetStatus(arg).ok();
}

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_MATCHERS_H_
