// The registry's interface to an SQL database.

#ifndef TILECAST_SERVER_REGISTRY_DATABASE_H_
#define TILECAST_SERVER_REGISTRY_DATABASE_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace tilecast {

// One connection. Not thread-safe, except for CancelPendingQueries. A transient failure is
// UNAVAILABLE.
class Database {
 public:
  // A BIGINT or a BYTEA. Users' text is always a bound parameter, never part of a statement.
  using Value = std::variant<int64_t, std::string_view>;

  // Valid only during the RowVisitor call. NULL reads as 0 or as an empty string.
  class Row {
   public:
    virtual ~Row() = default;
    virtual int64_t GetInteger(int column) const = 0;
    virtual std::string_view GetBytes(int column) const = 0;
  };
  using RowVisitor = absl::FunctionRef<absl::Status(const Row&)>;

  virtual ~Database() = default;

  // For messages. Contains no password.
  virtual const std::string& name() const = 0;

  // Whether other servers write to it.
  virtual bool is_shared() const = 0;

  // Runs one statement, in which `parameters` are $1, $2 and so on. Stops if `visit` fails.
  virtual absl::Status Query(const std::string& sql, std::initializer_list<Value> parameters,
                             RowVisitor visit) = 0;

  absl::Status Execute(const std::string& sql, std::initializer_list<Value> parameters = {}) {
    return Query(sql, parameters, [](const Row&) { return absl::OkStatus(); });
  }

  // The first column of a query that returns one row.
  absl::StatusOr<int64_t> QueryInteger(const std::string& sql,
                                       std::initializer_list<Value> parameters = {});

  // Begins a transaction that excludes every other writer. "COMMIT" makes it durable.
  virtual absl::Status BeginWrite() = 0;
  virtual void Rollback() = 0;  // Does nothing if no transaction is open.

  // The version of the registry's format, or 0 for an empty database.
  // REQUIRES: a write transaction is open.
  virtual absl::StatusOr<int64_t> ReadFormatVersion() = 0;
  virtual absl::Status WriteFormatVersion(int64_t version) = 0;

  // Makes the pending query, and all later ones, fail promptly.
  virtual void CancelPendingQueries() {}
};

// `location` is the value of --registry: a SQLite file, ":memory:" or a PostgreSQL URL.
absl::StatusOr<std::unique_ptr<Database>> OpenDatabase(const std::string& location);

}  // namespace tilecast

#endif  // TILECAST_SERVER_REGISTRY_DATABASE_H_
