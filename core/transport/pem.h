// Validation of TLS credentials in PEM format.
//
// gRPC accepts any bytes as credentials, and then fails every handshake if they are unusable. These
// checks find that out first. Their errors contain no part of the input.

#ifndef TILECAST_CORE_TRANSPORT_PEM_H_
#define TILECAST_CORE_TRANSPORT_PEM_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

namespace tilecast {

enum class TlsSide : uint8_t { kClient, kServer };

// INVALID_ARGUMENT unless `side` can authenticate with `certificate_chain` and `private_key` now.
absl::Status CheckTlsIdentity(std::string_view certificate_chain, std::string_view private_key,
                              TlsSide side);

// INVALID_ARGUMENT unless all of `ca_certificates` parse and at least one can verify a peer now.
absl::Status CheckCaCertificates(std::string_view ca_certificates);

// Call before any other use of OpenSSL. gRPC's threads outlive main(), and may still be using it.
void DisableOpenSslCleanupAtExit();

}  // namespace tilecast

#endif  // TILECAST_CORE_TRANSPORT_PEM_H_
