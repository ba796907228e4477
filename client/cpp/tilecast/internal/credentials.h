// Loads TLS credentials.

#ifndef TILECAST_INTERNAL_CREDENTIALS_H_
#define TILECAST_INTERNAL_CREDENTIALS_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "grpcpp/security/credentials.h"
#include "tilecast/client.h"

namespace tilecast::client_internal {

// Reads and validates the files of `options.tls`.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> LoadChannelCredentials(
    const ClientOptions& options);

// Returns the file's text, or "" for an empty `path`. An error names `description` and never
// `path`, which may be a misplaced secret.
absl::StatusOr<std::string> ReadCredentialFile(const std::string& path,
                                               std::string_view description);

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_CREDENTIALS_H_
