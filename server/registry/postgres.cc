#include "server/registry/postgres.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace tilecast {
namespace {

using std::chrono::steady_clock;

constexpr Oid kByteaType = 17;
constexpr Oid kBigintType = 20;
constexpr int kBinaryFormat = 1;
constexpr std::chrono::seconds kResponseTimeout(5);
constexpr std::chrono::seconds kCancelTimeout(1);
constexpr int kPollIntervalMs = 100;

class PostgresRow : public Database::Row {
 public:
  explicit PostgresRow(const PGresult* result) : result_(result) {}

  int64_t GetInteger(int column) const override {
    uint64_t big_endian = 0;
    GetBytes(column).copy(reinterpret_cast<char*>(&big_endian), sizeof(big_endian));
    return static_cast<int64_t>(be64toh(big_endian));
  }

  std::string_view GetBytes(int column) const override {
    return {PQgetvalue(result_, 0, column), static_cast<size_t>(PQgetlength(result_, 0, column))};
  }

 private:
  const PGresult* result_;
};

absl::Status MakeUnavailableError(std::string_view message) {
  return absl::UnavailableError(
      absl::StrReplaceAll(absl::StripAsciiWhitespace(message), {{"\n\t", " "}, {"\n", " "}}));
}

// Null, which libpq ignores, if `variable` is set: an explicit parameter would override it.
const char* GetDefaultUnlessSet(const char* variable, const char* default_value) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the server never changes its environment.
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? nullptr : default_value;
}

// Best effort. PostgreSQL does not notice a closed connection while a query runs or waits for a
// lock, so each abandoned query would otherwise keep a backend and its locks.
void CancelRunningQuery(PGconn* connection) {
  const std::unique_ptr<PGcancelConn, void (*)(PGcancelConn*)> request(PQcancelCreate(connection),
                                                                       PQcancelFinish);
  if (PQcancelStart(request.get()) == 0) return;
  const auto deadline = steady_clock::now() + kCancelTimeout;
  PostgresPollingStatusType state = PGRES_POLLING_WRITING;
  while (state != PGRES_POLLING_OK && state != PGRES_POLLING_FAILED &&
         steady_clock::now() < deadline) {
    const int16_t events = state == PGRES_POLLING_READING ? POLLIN : POLLOUT;
    pollfd socket = {.fd = PQcancelSocket(request.get()), .events = events};
    if (poll(&socket, 1, kPollIntervalMs) > 0) state = PQcancelPoll(request.get());
  }
}

class Postgres final : public Database {
 public:
  Postgres(std::string url, std::string name) : url_(std::move(url)), name_(std::move(name)) {}

  const std::string& name() const override { return name_; }
  bool is_shared() const override { return true; }

  absl::Status Query(const std::string& sql, std::initializer_list<Value> parameters,
                     RowVisitor visit) override {
    absl::Status status = connection_ ? absl::OkStatus() : Connect();
    if (status.ok()) status = SendQuery(sql, parameters);
    if (status.ok()) status = ReceiveRows(visit);
    // After a failure the connection's state is unknown. Closing it rolls back any transaction.
    if (!status.ok()) connection_.reset();
    return status;
  }

  absl::Status BeginWrite() override {
    // Later statements must see what others commit while this transaction waits for the lock.
    ABSL_RETURN_IF_ERROR(Execute("BEGIN ISOLATION LEVEL READ COMMITTED"));
    // Commits are synchronous regardless of the default, and a frozen server loses the lock.
    ABSL_RETURN_IF_ERROR(
        Execute("SELECT set_config('idle_in_transaction_session_timeout', '30s', true), "
                "set_config('lock_timeout', '4s', true), "
                "set_config('synchronous_commit', replace(current_setting('synchronous_commit'), "
                "'off', 'on'), true)"));
    return Execute("SELECT pg_advisory_xact_lock($1)",
                   {int64_t{0x74696c6563617374}});  // "tilecast"
  }

  void Rollback() override {
    if (connection_) Execute("ROLLBACK").IgnoreError();
  }

  absl::StatusOr<int64_t> ReadFormatVersion() override {
    ABSL_ASSIGN_OR_RETURN(const int64_t exists,
                          QueryInteger("SELECT count(to_regclass('tilecast_format'))"));
    return exists != 0 ? QueryInteger("SELECT version FROM tilecast_format") : 0;
  }

  absl::Status WriteFormatVersion(int64_t version) override {
    ABSL_RETURN_IF_ERROR(Execute("CREATE TABLE tilecast_format (version BIGINT NOT NULL)"));
    return Execute("INSERT INTO tilecast_format VALUES ($1)", {version});
  }

  void CancelPendingQueries() override { is_cancelled_ = true; }

 private:
  absl::Status Connect() {
    if (is_cancelled_) return MakeUnavailableError("the server is stopping");
    // The URL comes last, so that it overrides the defaults. Of several hosts, "read-write" selects
    // the primary.
    const std::array<const char*, 5> keys = {"connect_timeout", "target_session_attrs",
                                             "fallback_application_name", "dbname"};
    const std::array<const char*, 5> values = {
        GetDefaultUnlessSet("PGCONNECT_TIMEOUT", "3"),
        GetDefaultUnlessSet("PGTARGETSESSIONATTRS", "read-write"), "tilecast", url_.c_str()};
    connection_.reset(PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1));
    const bool is_ready =
        PQstatus(connection_.get()) == CONNECTION_OK && PQsetnonblocking(connection_.get(), 1) == 0;
    if (!is_ready) return GetLastError();
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
    return absl::OkStatus();
  }

  absl::Status SendQuery(const std::string& sql, std::initializer_list<Value> parameters) {
    std::deque<uint64_t> integers;
    std::vector<Oid> types;
    std::vector<const char*> values;
    std::vector<int> lengths;
    for (const Value& value : parameters) {
      std::string_view bytes;
      if (const auto* integer = std::get_if<int64_t>(&value)) {
        bytes = {reinterpret_cast<const char*>(&integers.emplace_back(htobe64(*integer))), 8};
      } else {
        bytes = std::get<std::string_view>(value);
      }
      types.push_back(std::holds_alternative<int64_t>(value) ? kBigintType : kByteaType);
      values.push_back(bytes.data());
      lengths.push_back(static_cast<int>(bytes.size()));
    }
    const std::vector formats(values.size(), kBinaryFormat);
    PGconn* connection = connection_.get();
    if (PQsendQueryParams(connection, sql.c_str(), static_cast<int>(values.size()), types.data(),
                          values.data(), lengths.data(), formats.data(), kBinaryFormat) == 0 ||
        PQsetSingleRowMode(connection) == 0) {
      return GetLastError();
    }
    int flush_result = 0;
    while ((flush_result = PQflush(connection)) == 1)
      ABSL_RETURN_IF_ERROR(WaitForSocket(POLLIN | POLLOUT));
    return flush_result == 0 ? absl::OkStatus() : GetLastError();
  }

  absl::Status ReceiveRows(RowVisitor visit) {
    while (true) {
      while (PQisBusy(connection_.get()) != 0) ABSL_RETURN_IF_ERROR(WaitForSocket(POLLIN));
      const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(connection_.get()),
                                                                  PQclear);
      if (!result) return absl::OkStatus();
      const ExecStatusType kind = PQresultStatus(result.get());
      if (kind == PGRES_SINGLE_TUPLE) {
        ABSL_RETURN_IF_ERROR(visit(PostgresRow(result.get())));
      } else if (kind != PGRES_TUPLES_OK && kind != PGRES_COMMAND_OK) {
        const char* primary = PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY);
        return primary ? MakeUnavailableError(primary) : GetLastError();
      }
    }
  }

  // libpq's blocking calls have no timeout, and would hang on a frozen or partitioned database.
  absl::Status WaitForSocket(int16_t events) {
    pollfd socket = {.fd = PQsocket(connection_.get()), .events = events};
    const auto deadline = steady_clock::now() + kResponseTimeout;
    while (poll(&socket, 1, kPollIntervalMs) == 0) {
      if (!is_cancelled_ && steady_clock::now() < deadline) continue;
      CancelRunningQuery(connection_.get());
      return is_cancelled_ ? MakeUnavailableError("the server is stopping")
                           : MakeUnavailableError(absl::StrCat("PostgreSQL did not respond within ",
                                                               kResponseTimeout.count(), "s"));
    }
    return PQconsumeInput(connection_.get()) != 0 ? absl::OkStatus() : GetLastError();
  }

  absl::Status GetLastError() const {
    return MakeUnavailableError(PQerrorMessage(connection_.get()));
  }

  std::atomic<bool> is_cancelled_ = false;
  const std::string url_;
  const std::string name_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenPostgres(const std::string& url) {
  // With an unescaped @ or / in a password, libpq would parse part of it as the host, and log that.
  const std::string_view rest = std::string_view(url).substr(url.find("://") + 3);
  const size_t at = rest.rfind('@');
  const bool is_unambiguous = at == std::string_view::npos || rest.find_first_of("@/?") == at;
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!options || !is_unambiguous) {
    return absl::InvalidArgumentError(
        "not a valid PostgreSQL URL; in a name or a password, write @ / ? and % as %40 %2F %3F "
        "and %25");
  }
  std::string name = "PostgreSQL";
  for (const PQconninfoOption* option = options.get(); option->keyword; ++option) {
    const std::string_view key = option->keyword;
    if (option->val && (key == "host" || key == "port" || key == "dbname")) {
      absl::StrAppend(&name, " ", key, "=", option->val);
    }
  }
  return std::make_unique<Postgres>(url, name);
}

}  // namespace tilecast
