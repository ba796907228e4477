#include "server/registry/sqlite.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace tilecast {
namespace {

constexpr int64_t kApplicationId = 0x54696c65;  // "Tile"
constexpr int kBusyTimeoutMs = 2000;

class SqliteRow : public Database::Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t GetInteger(int column) const override { return sqlite3_column_int64(statement_, column); }

  std::string_view GetBytes(int column) const override {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

class Sqlite final : public Database {
 public:
  explicit Sqlite(std::string name) : name_(std::move(name)) {}
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;

  ~Sqlite() override {
    sqlite3_close(db_);
    if (lock_fd_ >= 0) close(lock_fd_);
  }

  const std::string& name() const override { return name_; }
  bool is_shared() const override { return false; }

  absl::Status Open() {
    std::string path = name_;
    if (path != ":memory:") {
      path = std::filesystem::absolute(path);  // So that SQLite never parses it as a URI.
      ABSL_RETURN_IF_ERROR(AcquireFileLock(path));
    }
    if (sqlite3_open_v2(path.c_str(), &db_, SQLITE_OPEN_READWRITE, nullptr) != SQLITE_OK) {
      return GetLastError();
    }
    sqlite3_busy_timeout(db_, kBusyTimeoutMs);
    // EXTRA also syncs the directory after deleting the journal, which is the commit point.
    ABSL_RETURN_IF_ERROR(Execute("PRAGMA synchronous = EXTRA"));
    // A container may have no writable temporary directory. No statement sorts or collects blobs,
    // so temporary tables and statement journals stay small.
    ABSL_RETURN_IF_ERROR(Execute("PRAGMA temp_store = MEMORY"));
    return Query("PRAGMA integrity_check(1)", {}, [](const Row& row) {
      return row.GetBytes(0) == "ok"
                 ? absl::OkStatus()
                 : absl::DataLossError(absl::StrCat("the file is damaged: ", row.GetBytes(0)));
    });
  }

  absl::Status Query(const std::string& sql, std::initializer_list<Value> parameters,
                     RowVisitor visit) override {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(db_, sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
      return GetLastError();
    }
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> finalizer(statement,
                                                                          sqlite3_finalize);
    int parameter_number = 0;
    for (const Value& value : parameters) {
      const int index =
          sqlite3_bind_parameter_index(statement, absl::StrCat("$", ++parameter_number).c_str());
      const auto* bytes = std::get_if<std::string_view>(&value);
      const int result =
          bytes ? sqlite3_bind_blob64(statement, index, bytes->data(), bytes->size(), nullptr)
                : sqlite3_bind_int64(statement, index, std::get<int64_t>(value));
      if (result != SQLITE_OK) return GetLastError();
    }
    int result = SQLITE_OK;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
      ABSL_RETURN_IF_ERROR(visit(SqliteRow(statement)));
    }
    return result == SQLITE_DONE ? absl::OkStatus() : GetLastError();
  }

  absl::Status BeginWrite() override { return Execute("BEGIN IMMEDIATE"); }

  void Rollback() override { Execute("ROLLBACK").IgnoreError(); }

  absl::StatusOr<int64_t> ReadFormatVersion() override {
    ABSL_ASSIGN_OR_RETURN(const int64_t application_id, QueryInteger("PRAGMA application_id"));
    if (application_id == kApplicationId) return QueryInteger("PRAGMA user_version");
    ABSL_ASSIGN_OR_RETURN(const int64_t table_count,
                          QueryInteger("SELECT count(*) FROM sqlite_schema"));
    if (application_id == 0 && table_count == 0) return 0;
    return absl::FailedPreconditionError("the file is another program's database");
  }

  absl::Status WriteFormatVersion(int64_t version) override {
    ABSL_RETURN_IF_ERROR(Execute(absl::StrCat("PRAGMA application_id = ", kApplicationId)));
    return Execute(absl::StrCat("PRAGMA user_version = ", version));
  }

 private:
  // A second server would serve stale snapshots, so each locks the file's first byte while it runs.
  // SQLite's own locks are on other bytes.
  absl::Status AcquireFileLock(const std::filesystem::path& path) {
    std::error_code error;
    std::filesystem::create_directories(path.parent_path(), error);
    if (error) return absl::ErrnoToStatus(error.value(), "cannot create its directory");
    lock_fd_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (lock_fd_ < 0) return absl::ErrnoToStatus(errno, "cannot open the file for writing");
    const struct flock first_byte = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    if (fcntl(lock_fd_, F_OFD_SETLK, &first_byte) == 0) return absl::OkStatus();
    if (errno != EAGAIN && errno != EACCES)
      return absl::ErrnoToStatus(errno, "cannot lock the file");
    return absl::UnavailableError(
        "the file is in use by another tilecast-server; give each its own --registry");
  }

  absl::Status GetLastError() const {
    std::string message = sqlite3_errmsg(db_);
    const int code = sqlite3_errcode(db_);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
      return absl::DataLossError("the file is damaged, or is not a registry: " + message);
    }
    if (sqlite3_extended_errcode(db_) == SQLITE_READONLY_DBMOVED) {
      message = "the file was moved or deleted";
    } else if (const int cause = sqlite3_system_errno(db_); cause != 0 && code == SQLITE_IOERR) {
      absl::StrAppend(&message, " (", std::generic_category().message(cause), ")");
    }
    return absl::UnavailableError(message);
  }

  const std::string name_;
  sqlite3* db_ = nullptr;
  int lock_fd_ = -1;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::string& path) {
  auto database = std::make_unique<Sqlite>(path);
  ABSL_RETURN_IF_ERROR(database->Open());
  return database;
}

}  // namespace tilecast
