// Supplies the bearer token of each call.

#ifndef TILECAST_INTERNAL_TOKEN_SOURCE_H_
#define TILECAST_INTERNAL_TOKEN_SOURCE_H_

#include <chrono>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "tilecast/client.h"

namespace tilecast::client_internal {

// Thread-safe. No error repeats a token or a path, which may be a misplaced secret.
class TokenSource {
 public:
  // Returns null if `options` have no token. INVALID_ARGUMENT if the token is malformed, or would
  // leave this machine in plaintext.
  static absl::StatusOr<std::unique_ptr<TokenSource>> Create(const ClientOptions& options);

  // `path` is empty for a fixed token.
  TokenSource(std::string authorization, std::string path);

  // The value of the authorization header. Rereads the token file at most once a second.
  std::string GetAuthorization();

  // GetAuthorization, after rereading the file now. If the file is missing or malformed, as
  // it can be during a rotation, the previous token stays in use.
  std::string ReloadAuthorization();

 private:
  using Clock = std::chrono::steady_clock;

  void Reload() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string path_;
  absl::Mutex mutex_;
  std::string authorization_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point load_time_ ABSL_GUARDED_BY(mutex_) = Clock::now();
};

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_TOKEN_SOURCE_H_
