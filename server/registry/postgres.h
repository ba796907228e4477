// A Database in PostgreSQL, which many servers can share.

#ifndef TILECAST_SERVER_REGISTRY_POSTGRES_H_
#define TILECAST_SERVER_REGISTRY_POSTGRES_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/registry/database.h"

namespace tilecast {

// `url` is a libpq connection URI. It may contain a password, so no error or name includes it. The
// database connects on first use, and reconnects after a failure.
absl::StatusOr<std::unique_ptr<Database>> OpenPostgres(const std::string& url);

}  // namespace tilecast

#endif  // TILECAST_SERVER_REGISTRY_POSTGRES_H_
