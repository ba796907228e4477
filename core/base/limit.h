// A configured upper bound, and the error for exceeding it.

#ifndef TILECAST_CORE_BASE_LIMIT_H_
#define TILECAST_CORE_BASE_LIMIT_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace tilecast {

inline constexpr int64_t kMiB = int64_t{1} << 20;

struct Limit {
  enum class Unit : uint8_t { kBytes, kCount };

  std::string_view flag;
  std::string_view subject;
  Unit unit;
  int64_t value;

  // RESOURCE_EXHAUSTED, naming the limit and its flag, if `amount` exceeds it.
  absl::Status Check(int64_t amount) const {
    if (amount <= value) [[likely]] {
      return absl::OkStatus();
    }
    return absl::ResourceExhaustedError(absl::StrCat(
        subject, " is ", Format(amount), ", above the limit of ", Format(value), " (", flag, ")"));
  }

  std::string Format(int64_t amount) const {
    return unit == Unit::kBytes ? FormatBytes(amount) : absl::StrCat(amount);
  }
};

}  // namespace tilecast

#endif  // TILECAST_CORE_BASE_LIMIT_H_
