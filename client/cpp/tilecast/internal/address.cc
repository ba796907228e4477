#include "tilecast/internal/address.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/transport/loopback.h"

namespace tilecast::client_internal {

std::vector<std::string_view> SplitAddressList(std::string_view target) {
  if (!absl::ConsumePrefix(&target, "ipv4:") && !absl::ConsumePrefix(&target, "ipv6:")) return {};
  return absl::StrSplit(absl::StripPrefix(target, "///"), ',');
}

bool IsLocalTarget(std::string_view target) {
  if (target.starts_with("unix:") || target.starts_with("unix-abstract:")) return true;
  const std::vector<std::string_view> addresses = SplitAddressList(target);
  if (!addresses.empty()) return std::ranges::all_of(addresses, IsLoopback);
  if (absl::ConsumePrefix(&target, "dns:")) absl::ConsumePrefix(&target, "///");
  return IsLoopback(target);
}

}  // namespace tilecast::client_internal
