#include "tilecast/internal/credentials.h"

#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/codec/message_file.h"
#include "core/transport/pem.h"

namespace tilecast::client_internal {
namespace {

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> LoadTls(const TlsOptions& tls) {
  DisableOpenSslCleanupAtExit();
  if (tls.cert.empty() != tls.key.empty()) {
    return absl::InvalidArgumentError("a client certificate and its key must be given together");
  }
  grpc::SslCredentialsOptions pem;
  ABSL_ASSIGN_OR_RETURN(pem.pem_root_certs, ReadCredentialFile(tls.ca, "the CA file"));
  ABSL_ASSIGN_OR_RETURN(pem.pem_cert_chain, ReadCredentialFile(tls.cert, "the client certificate"));
  ABSL_ASSIGN_OR_RETURN(pem.pem_private_key, ReadCredentialFile(tls.key, "the client key"));
  if (!tls.ca.empty()) {
    ABSL_RETURN_IF_ERROR(AnnotateStatus("the CA file", CheckCaCertificates(pem.pem_root_certs)));
  }
  if (!tls.cert.empty()) {
    ABSL_RETURN_IF_ERROR(AnnotateStatus(
        "the client certificate and key",
        CheckTlsIdentity(pem.pem_cert_chain, pem.pem_private_key, TlsSide::kClient)));
  }
  return grpc::SslCredentials(pem);
}

}  // namespace

absl::StatusOr<std::string> ReadCredentialFile(const std::string& path,
                                               std::string_view description) {
  if (path.empty()) return "";
  const auto make_error = [&](const absl::Status& cause) {
    return absl::InvalidArgumentError(absl::StrCat(description, ": ", cause.message()));
  };
  ABSL_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path), make_error(_));
  ABSL_ASSIGN_OR_RETURN(const std::string_view text, DecodeUtf8Text(bytes), make_error(_));
  return std::string(text);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> LoadChannelCredentials(
    const ClientOptions& options) {
  if (!options.tls) return grpc::InsecureChannelCredentials();
  return LoadTls(*options.tls);
}

}  // namespace tilecast::client_internal
