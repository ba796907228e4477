// A Database in a SQLite file.

#ifndef TILECAST_SERVER_REGISTRY_SQLITE_H_
#define TILECAST_SERVER_REGISTRY_SQLITE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/registry/database.h"

namespace tilecast {

// Opens `path`, or ":memory:", creating the file and its directory if necessary. Fails without
// modifying the file if it is read-only, damaged, another program's, or in use by another server.
// Other programs can still read it, so `sqlite3 FILE .backup` works while the server runs.
absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::string& path);

}  // namespace tilecast

#endif  // TILECAST_SERVER_REGISTRY_SQLITE_H_
