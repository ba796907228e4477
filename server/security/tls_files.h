// The server's certificate and key, and the authorities that it trusts for clients.

#ifndef TILECAST_SERVER_SECURITY_TLS_FILES_H_
#define TILECAST_SERVER_SECURITY_TLS_FILES_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/options.h"

namespace tilecast {

// The files' contents, in PEM.
struct TlsFiles {
  bool operator==(const TlsFiles&) const = default;

  std::string certificate;
  std::string key;
  std::string client_ca;
};

absl::StatusOr<TlsFiles> ReadTlsFiles(const SecurityOptions& options);

// Fails, naming the file, if TLS handshakes would fail with `files`.
absl::Status CheckTlsFiles(const TlsFiles& files, const SecurityOptions& options);

}  // namespace tilecast

#endif  // TILECAST_SERVER_SECURITY_TLS_FILES_H_
