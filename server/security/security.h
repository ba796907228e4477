// TLS credentials, authentication and authorization.

#ifndef TILECAST_SERVER_SECURITY_SECURITY_H_
#define TILECAST_SERVER_SECURITY_SECURITY_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/security/tls_certificate_provider.h"
#include "server/options.h"
#include "server/periodic_task.h"
#include "server/security/tls_files.h"
#include "server/security/tokens.h"

namespace tilecast {

// Rereads its files every second, and keeps the last valid contents of each. Thread-safe.
class Security {
 public:
  // Fails if a file is invalid, or if other machines could reach `address` unprotected.
  static absl::StatusOr<std::unique_ptr<Security>> Load(const SecurityOptions& options,
                                                        std::string_view address);

  const std::shared_ptr<grpc::ServerCredentials>& credentials() const { return credentials_; }

  // Returns the role of a caller with this header; UNAUTHENTICATED or PERMISSION_DENIED if it is
  // below `required_role`.
  absl::StatusOr<Role> Authorize(Role required_role, std::string_view authorization) const;

  // For the log: "with TLS, with client certificates, with tokens".
  std::string Describe() const;

 private:
  explicit Security(SecurityOptions options);

  absl::Status EnableTls();
  absl::StatusOr<bool> LoadTlsFiles();  // These return whether anything changed.
  absl::StatusOr<bool> LoadTokens();
  void ReloadFiles();

  const SecurityOptions options_;
  Role role_without_token_;
  std::shared_ptr<grpc::ServerCredentials> credentials_ = grpc::InsecureServerCredentials();

  std::shared_ptr<grpc::experimental::InMemoryCertificateProvider> certificates_;
  std::optional<TlsFiles> tls_files_;
  mutable absl::Mutex mutex_;
  Tokens tokens_ ABSL_GUARDED_BY(mutex_);

  absl::Status tls_error_;  // The last reload errors, so that each is logged once.
  absl::Status tokens_error_;
  std::optional<PeriodicTask> reloader_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_SECURITY_SECURITY_H_
