// Bearer tokens, and the roles that they grant.

#ifndef TILECAST_SERVER_SECURITY_TOKENS_H_
#define TILECAST_SERVER_SECURITY_TOKENS_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace tilecast {

// kAnyone may check health. kUser may also transform tensors and read specs. kAdmin may also
// register and delete specs.
enum class Role : uint8_t { kAnyone, kUser, kAdmin };

class Tokens {
 public:
  // Lines of "user TOKEN" or "admin TOKEN", with blank lines and # comments. An error names the
  // line but never quotes it.
  static absl::StatusOr<Tokens> Parse(std::string_view text);

  // Returns kAnyone for an unknown token. Runs in constant time with respect to the known tokens.
  Role FindRole(std::string_view token) const;

  bool operator==(const Tokens&) const = default;

 private:
  // Comparing digests hides the tokens' lengths too.
  using Digest = std::array<uint8_t, 32>;
  static Digest ComputeDigest(std::string_view token);

  std::vector<std::pair<Digest, Role>> entries_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_SECURITY_TOKENS_H_
