#include "server/security/security.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/codec/message_file.h"
#include "core/transport/pem.h"
#include "grpcpp/security/tls_credentials_options.h"
#include "server/security/address.h"
#include "spdlog/spdlog.h"

namespace tilecast {
namespace {

absl::Status CheckOptions(const SecurityOptions& options, std::string_view address) {
  const bool has_tls = !options.certificate.empty();
  const bool has_authentication = !options.tokens.empty() || !options.client_ca.empty();
  if (has_tls == options.key.empty() || (!has_tls && !options.client_ca.empty())) {
    return absl::InvalidArgumentError("TLS needs both --tls-cert and --tls-key");
  }
  if (options.client_certificate_role == "admin" && options.client_ca.empty()) {
    return absl::InvalidArgumentError("--client-cert-role needs --tls-client-ca");
  }
  if ((has_tls && has_authentication) || options.insecure || IsLocalAddress(address))
    return absl::OkStatus();
  return MakeListenError(
      address,
      "other machines can reach that address. Either secure it, with --tls-cert and "
      "--tls-key and one of --tokens and --tls-client-ca; or, in a service mesh or a "
      "private network, give --insecure");
}

// With a client CA, every connection has presented a certificate that the CA signed.
Role GetRoleWithoutToken(const SecurityOptions& options) {
  if (options.client_ca.empty()) return options.tokens.empty() ? Role::kAdmin : Role::kAnyone;
  return options.client_certificate_role == "admin" ? Role::kAdmin : Role::kUser;
}

void LogReload(std::string_view subject, const absl::StatusOr<bool>& changed,
               absl::Status& last_error) {
  if (changed.value_or(false)) spdlog::info("reloaded the {}", subject);
  if (std::exchange(last_error, changed.status()) != changed.status() && !changed.ok()) {
    spdlog::warn("keeping the previous {}: {}", subject, changed.status().message());
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Security>> Security::Load(const SecurityOptions& options,
                                                         std::string_view address) {
  ABSL_RETURN_IF_ERROR(CheckOptions(options, address));
  DisableOpenSslCleanupAtExit();
  std::unique_ptr<Security> security(new Security(options));
  if (!options.certificate.empty()) ABSL_RETURN_IF_ERROR(security->EnableTls());
  if (!options.tokens.empty()) {
    ABSL_ASSIGN_OR_RETURN(const bool has_tokens, security->LoadTokens());
    if (!has_tokens) return absl::InvalidArgumentError(options.tokens + ": the file has no tokens");
  }
  security->reloader_.emplace(absl::Seconds(1), [&self = *security] { self.ReloadFiles(); });
  return security;
}

Security::Security(SecurityOptions options)
    : options_(std::move(options)), role_without_token_(GetRoleWithoutToken(options_)) {}

absl::StatusOr<Role> Security::Authorize(Role required_role, std::string_view authorization) const {
  if (required_role == Role::kAnyone) return Role::kAnyone;
  Role role = role_without_token_;
  if (!authorization.empty() && !options_.tokens.empty()) {
    constexpr std::string_view kScheme = "Bearer ";
    if (!absl::StartsWithIgnoreCase(authorization, kScheme)) {
      return absl::UnauthenticatedError(R"(the authorization header must be "Bearer TOKEN")");
    }
    const absl::ReaderMutexLock lock(mutex_);
    const Role token_role =
        tokens_.FindRole(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
    if (token_role == Role::kAnyone)
      return absl::UnauthenticatedError("the bearer token is unknown");
    role = std::max(role, token_role);
  }
  if (role >= required_role) return role;
  if (role == Role::kAnyone)
    return absl::UnauthenticatedError("the server needs a bearer token; the call has none");
  return absl::PermissionDeniedError("the method requires role admin; the caller has role user");
}

std::string Security::Describe() const {
  const bool is_anonymous = options_.client_ca.empty() && options_.tokens.empty();
  return absl::StrCat(certificates_ ? "with TLS" : "in plain text",
                      is_anonymous ? ", without authentication" : "",
                      options_.client_ca.empty() ? "" : ", with client certificates",
                      options_.tokens.empty() ? "" : ", with tokens");
}

absl::Status Security::EnableTls() {
  certificates_ = std::make_shared<grpc::experimental::InMemoryCertificateProvider>();
  ABSL_RETURN_IF_ERROR(LoadTlsFiles().status());
  ABSL_ASSIGN_OR_RETURN(auto tls,
                        grpc::experimental::TlsServerCredentialsOptions::Create(certificates_));
  if (!options_.client_ca.empty()) {
    tls.set_root_certificate_provider(certificates_);
    tls.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  credentials_ = grpc::experimental::TlsServerCredentials(tls);
  return absl::OkStatus();
}

// gRPC's own file watcher does not validate the files, and would apply a half-finished rotation.
absl::StatusOr<bool> Security::LoadTlsFiles() {
  ABSL_ASSIGN_OR_RETURN(TlsFiles files, ReadTlsFiles(options_));
  if (tls_files_ == files) return false;
  ABSL_RETURN_IF_ERROR(CheckTlsFiles(files, options_));
  if (!files.client_ca.empty()) ABSL_RETURN_IF_ERROR(certificates_->UpdateRoot(files.client_ca));
  const std::vector<grpc::experimental::IdentityKeyOrSignerCertPair> identity = {
      {files.key, files.certificate}};
  ABSL_RETURN_IF_ERROR(certificates_->UpdateIdentityKeyCertPair(identity));
  tls_files_ = std::move(files);
  return true;
}

absl::StatusOr<bool> Security::LoadTokens() {
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(options_.tokens),
                        AnnotateStatus(options_.tokens, _));
  // A file is briefly empty while it is rewritten. To revoke every token, leave a comment in it.
  if (text.empty()) return absl::InvalidArgumentError(options_.tokens + ": the file is empty");
  ABSL_ASSIGN_OR_RETURN(const Tokens tokens, Tokens::Parse(text),
                        AnnotateStatus(options_.tokens, _));
  const absl::MutexLock lock(mutex_);
  return std::exchange(tokens_, tokens) != tokens;
}

void Security::ReloadFiles() {
  if (certificates_) LogReload("certificates", LoadTlsFiles(), tls_error_);
  if (!options_.tokens.empty()) LogReload("tokens", LoadTokens(), tokens_error_);
}

}  // namespace tilecast
