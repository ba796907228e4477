#include "core/transport/pem.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <memory>
#include <ranges>
#include <span>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace tilecast {
namespace {

template <class T>
using OpenSslPtr = std::unique_ptr<T, void (*)(T*)>;

OpenSslPtr<BIO> MakePemReader(std::string_view pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all};
}

// It has the default security level, as gRPC's contexts do.
OpenSslPtr<SSL_CTX> MakeSslContext() { return {SSL_CTX_new(TLS_method()), SSL_CTX_free}; }

// The default callback would prompt on the terminal.
int RefusePassphrase(char* /*buffer*/, int /*size*/, int /*is_encrypting*/, void* /*user_data*/) {
  return -1;
}

absl::Status MakeOpenSslError(std::string_view context) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return absl::InvalidArgumentError(absl::StrCat(context, ": ", reason ? reason : "unknown error"));
}

absl::StatusOr<std::vector<OpenSslPtr<X509>>> ParseCertificates(std::string_view pem) {
  const OpenSslPtr<BIO> reader = MakePemReader(pem);
  std::vector<OpenSslPtr<X509>> certificates;
  ERR_clear_error();
  while (X509* next = PEM_read_bio_X509_AUX(reader.get(), nullptr, RefusePassphrase, nullptr)) {
    certificates.emplace_back(next, X509_free);
  }
  const bool reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (reached_end && !certificates.empty()) return certificates;
  return absl::InvalidArgumentError("expected one or more complete certificates in PEM format");
}

absl::Status CheckValidityPeriod(const X509* certificate) {
  if (X509_cmp_current_time(X509_get0_notAfter(certificate)) < 0) {
    return absl::InvalidArgumentError("the certificate has expired");
  }
  if (X509_cmp_current_time(X509_get0_notBefore(certificate)) > 0) {
    return absl::InvalidArgumentError("the certificate is not valid yet");
  }
  return absl::OkStatus();
}

bool IsSelfSigned(X509* certificate) {
  return X509_self_signed(certificate, /*verify_signature=*/0) == 1;
}

// Like a verifier, prefers an issuer that is within its validity period. Null if there is none.
X509* FindIssuer(X509* subject, std::span<const OpenSslPtr<X509>> candidates) {
  X509* issuer = nullptr;
  for (const OpenSslPtr<X509>& candidate : candidates) {
    if (X509_check_issued(candidate.get(), subject) != X509_V_OK) continue;
    issuer = candidate.get();
    if (CheckValidityPeriod(issuer).ok()) break;
  }
  return issuer;
}

// The certificates that link the leaf of `chain` to a root, starting with the leaf's issuer. The
// last of several is omitted: it may be a cross-signed root, of which peers have their own version.
std::vector<X509*> FindRequiredIntermediates(std::span<const OpenSslPtr<X509>> chain) {
  std::vector<X509*> path;
  for (X509* issuer = FindIssuer(chain.front().get(), chain);
       issuer && !IsSelfSigned(issuer) && !std::ranges::contains(path, issuer);
       issuer = FindIssuer(issuer, chain)) {
    path.push_back(issuer);
  }
  if (path.size() > 1) path.pop_back();
  return path;
}

absl::Status CheckIntermediate(X509* certificate, int purpose) {
  if (X509_check_purpose(certificate, purpose, /*ca=*/1) == 0) {
    return absl::InvalidArgumentError("the certificate's extensions forbid it to issue this chain");
  }
  return CheckValidityPeriod(certificate);
}

// OpenSSL loads a certificate that is signed with SHA-1 or MD5, but no peer verifies it.
absl::Status CheckSignatureStrength(X509* certificate) {
  constexpr int kMinSecurityBits = 112;  // OpenSSL's default security level.
  int security_bits = 0;
  X509_get_signature_info(certificate, nullptr, nullptr, &security_bits, nullptr);
  if (IsSelfSigned(certificate) || security_bits >= kMinSecurityBits) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the signature algorithm ", OBJ_nid2ln(X509_get_signature_nid(certificate)), " is too weak"));
}

// OpenSSL checks the strength of the key as it adds the certificate.
absl::Status AddCaCertificate(SSL_CTX* context, X509* certificate) {
  return SSL_CTX_add1_chain_cert(context, certificate) == 1
             ? absl::OkStatus()
             : MakeOpenSslError("OpenSSL rejects a CA certificate");
}

// Some keys load but match no TLS signature scheme, such as DSA and the curve secp256k1.
absl::Status RunHandshakeInMemory(SSL_CTX* identity) {
  const OpenSslPtr<SSL> server(SSL_new(identity), SSL_free);
  const OpenSslPtr<SSL> client(SSL_new(MakeSslContext().get()), SSL_free);
  constexpr size_t kBufferBytes = 128 << 10;  // OpenSSL's peers accept a chain of up to 100 KiB.
  BIO* server_end = nullptr;
  BIO* client_end = nullptr;
  if (!server || !client ||
      BIO_new_bio_pair(&server_end, kBufferBytes, &client_end, kBufferBytes) != 1) {
    return MakeOpenSslError("cannot start a TLS handshake");
  }
  SSL_set_bio(server.get(), server_end, server_end);
  SSL_set_bio(client.get(), client_end, client_end);
  constexpr int kMaxRoundTrips = 3;
  for (int i = 0; i < kMaxRoundTrips && ERR_peek_error() == 0; ++i) {
    SSL_connect(client.get());
    if (ERR_peek_error() == 0 && SSL_accept(server.get()) == 1) return absl::OkStatus();
  }
  return MakeOpenSslError("a TLS handshake with this type of key fails");
}

}  // namespace

absl::Status CheckTlsIdentity(std::string_view certificate_chain, std::string_view private_key,
                              TlsSide side) {
  // gRPC would report an error that is left in this thread's queue as its own.
  const absl::Cleanup clear_errors = [] { ERR_clear_error(); };
  ABSL_ASSIGN_OR_RETURN(const std::vector<OpenSslPtr<X509>> chain,
                        ParseCertificates(certificate_chain));
  X509* leaf = chain.front().get();
  const OpenSslPtr<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(MakePemReader(private_key).get(), nullptr, RefusePassphrase, nullptr),
      EVP_PKEY_free);
  if (!key) return absl::InvalidArgumentError("expected an unencrypted private key in PEM format");
  if (X509_check_private_key(leaf, key.get()) != 1) {
    return absl::InvalidArgumentError("the private key does not match the certificate");
  }
  ABSL_RETURN_IF_ERROR(CheckValidityPeriod(leaf));
  for (const OpenSslPtr<X509>& certificate : chain) {
    ABSL_RETURN_IF_ERROR(CheckSignatureStrength(certificate.get()));
  }
  const bool is_server = side == TlsSide::kServer;
  const int purpose = is_server ? X509_PURPOSE_SSL_SERVER : X509_PURPOSE_SSL_CLIENT;
  if (X509_check_purpose(leaf, purpose, /*ca=*/0) != 1) {
    return absl::InvalidArgumentError(absl::StrCat("the certificate's key usage excludes TLS ",
                                                   is_server ? "servers" : "clients"));
  }
  for (X509* intermediate : FindRequiredIntermediates(chain)) {
    const auto index =
        std::ranges::find(chain, intermediate, &OpenSslPtr<X509>::get) - chain.begin();
    ABSL_RETURN_IF_ERROR(
        AnnotateStatus(absl::StrCat("intermediate CA (certificate ", index + 1, " of the chain)"),
                       CheckIntermediate(intermediate, purpose)));
  }

  const OpenSslPtr<SSL_CTX> context = MakeSslContext();
  if (!context || SSL_CTX_use_certificate(context.get(), leaf) != 1 ||
      SSL_CTX_use_PrivateKey(context.get(), key.get()) != 1) {
    return MakeOpenSslError("OpenSSL rejects the certificate");
  }
  for (const OpenSslPtr<X509>& issuer : chain | std::views::drop(1)) {
    ABSL_RETURN_IF_ERROR(AddCaCertificate(context.get(), issuer.get()));
  }
  return RunHandshakeInMemory(context.get());
}

absl::Status CheckCaCertificates(std::string_view ca_certificates) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<OpenSslPtr<X509>> certificates,
                        ParseCertificates(ca_certificates));
  const OpenSslPtr<SSL_CTX> context = MakeSslContext();
  if (!context) return MakeOpenSslError("cannot create a TLS context");
  // A bundle may keep retired authorities beside the current ones.
  absl::Status status;
  for (const OpenSslPtr<X509>& certificate : certificates) {
    status = CheckValidityPeriod(certificate.get());
    if (status.ok()) status = AddCaCertificate(context.get(), certificate.get());
    if (status.ok()) break;
  }
  return AnnotateStatus("no usable authority", status);
}

void DisableOpenSslCleanupAtExit() { OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr); }

}  // namespace tilecast
