#include "server/registry/database.h"

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/text.h"
#include "server/registry/postgres.h"
#include "server/registry/sqlite.h"

namespace tilecast {

absl::StatusOr<int64_t> Database::QueryInteger(const std::string& sql,
                                               std::initializer_list<Value> parameters) {
  int64_t value = 0;
  ABSL_RETURN_IF_ERROR(Query(sql, parameters, [&](const Row& row) {
    value = row.GetInteger(0);
    return absl::OkStatus();
  }));
  return value;
}

absl::StatusOr<std::unique_ptr<Database>> OpenDatabase(const std::string& location) {
  if (location.starts_with("postgresql://") || location.starts_with("postgres://")) {
    // A URL read from a file often ends in a newline.
    return OpenPostgres(std::string(absl::StripTrailingAsciiWhitespace(location)));
  }
  // A mistyped URL or a libpq keyword string must not become a file name that has the password.
  if (location.empty() || absl::StrContains(location, ":/") ||
      absl::StrContains(location, "password=") || absl::StrContains(location, "dbname=") ||
      location.starts_with("host=")) {
    return absl::InvalidArgumentError("--registry must be a file, :memory: or a postgresql:// URL");
  }
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Database> sqlite, OpenSqlite(location),
                        AnnotateStatus(location, _));
  return sqlite;
}

}  // namespace tilecast
