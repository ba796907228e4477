#include "server/registry/spec_store.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/crc/crc32c.h"
#include "absl/random/random.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "spdlog/spdlog.h"

namespace tilecast {
namespace {

// A change to these tables needs a new version, a migration, and a sample in tests/data/.
constexpr int64_t kFormatVersion = 1;
constexpr std::array kSchema = {
    R"(CREATE TABLE tilecast_names (
         name BYTEA NOT NULL PRIMARY KEY,
         first_version BIGINT NOT NULL,
         last_version BIGINT NOT NULL,
         revision BIGINT NOT NULL,
         loaded BYTEA,
         loaded_checksum BIGINT))",
    "CREATE INDEX tilecast_names_by_revision ON tilecast_names (revision)",
    R"(CREATE TABLE tilecast_specs (
         name BYTEA NOT NULL,
         version BIGINT NOT NULL,
         revision BIGINT NOT NULL,
         checksum BIGINT NOT NULL,
         spec BYTEA NOT NULL,
         PRIMARY KEY (name, version)))",
    "CREATE TABLE tilecast_revisions (revision BIGINT NOT NULL PRIMARY KEY)",
};

// SQLite verifies its page structure but not column values, and a corrupt bound would still parse.
int64_t ComputeChecksum(std::string_view bytes) {
  return static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
}

absl::StatusOr<Spec> ParseStoredSpec(std::string_view name, std::string_view bytes,
                                     int64_t checksum) {
  tensorflow::BoundedTensorSpecProto proto;
  if (ComputeChecksum(bytes) != checksum || !proto.ParseFromString(bytes) || proto.name() != name) {
    return absl::DataLossError(absl::StrCat("the stored spec ", QuoteText(name), " is damaged"));
  }
  // A stored spec must load regardless of the current limits.
  return Spec::Compile(proto, {.value = std::numeric_limits<int64_t>::max()});
}

// The new state of one name. After a delete, first_version == last_version + 1.
struct NameChange {
  int64_t first_version = 0;
  int64_t last_version = 0;
  std::vector<SpecPtr> added;  // In any order.
};

absl::StatusOr<CatalogSnapshot> ApplyNameChange(CatalogSnapshot snapshot, std::string_view name,
                                                NameChange change) {
  int64_t next_version = change.first_version;
  if (const SpecPtr latest = snapshot.FindLatest(name); latest && latest->version >= next_version) {
    next_version = latest->version + 1;
  } else {
    snapshot = snapshot.WithoutName(name);
  }
  const auto make_error = [&] {
    return absl::DataLossError(absl::StrCat("the database is damaged: versions of spec ",
                                            QuoteText(name), " are missing"));
  };
  std::ranges::sort(change.added, {}, &Spec::version);
  for (SpecPtr& spec : change.added) {
    if (spec->version != next_version++) return make_error();
    snapshot = snapshot.WithVersion(std::move(spec));
  }
  if (next_version != change.last_version + 1) return make_error();
  return snapshot;
}

}  // namespace

absl::StatusOr<SpecStore> SpecStore::Open(std::unique_ptr<Database> database) {
  SpecStore store(std::move(database));
  ABSL_RETURN_IF_ERROR(store.RunTransaction([&] { return store.CreateOrCheckFormat(); }));
  return store;
}

absl::Status SpecStore::CreateOrCheckFormat() {
  ABSL_ASSIGN_OR_RETURN(const int64_t format, database_->ReadFormatVersion());
  if (format == kFormatVersion) return absl::OkStatus();
  if (format != 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the database has format version ", format,
        ", from a newer release of tilecast; this one reads version ", kFormatVersion));
  }
  spdlog::info("creating a new registry in {}", database_->name());
  for (const char* statement : kSchema) ABSL_RETURN_IF_ERROR(database_->Execute(statement));
  return database_->WriteFormatVersion(kFormatVersion);
}

absl::StatusOr<StoredState> SpecStore::ReadChangesSince(StoredState state) {
  absl::flat_hash_map<std::string, NameChange> changes;
  // One statement, so that it reads one consistent state. It has no ORDER BY, which would copy
  // every blob into a sorter. Each version takes a revision, so the condition on s.version excludes
  // no new row; it lets the primary key skip a name's old versions.
  ABSL_RETURN_IF_ERROR(database_->Query(
      R"(SELECT n.name, n.revision, n.first_version, n.last_version, s.version, s.spec, s.checksum
         FROM tilecast_names n LEFT JOIN tilecast_specs s ON s.name = n.name AND s.revision > $1
           AND s.version > n.last_version
                           - (SELECT count(*) FROM tilecast_revisions WHERE revision > $1)
         WHERE n.revision > $1)",
      {state.revision}, [&](const Database::Row& row) -> absl::Status {
        const std::string_view name = row.GetBytes(0);
        state.revision = std::max(state.revision, row.GetInteger(1));
        NameChange& change = changes[name];
        change.first_version = row.GetInteger(2);
        change.last_version = row.GetInteger(3);
        const int64_t version = row.GetInteger(4);
        if (version == 0) return absl::OkStatus();  // NULL: the name was deleted.
        ABSL_ASSIGN_OR_RETURN(Spec spec, ParseStoredSpec(name, row.GetBytes(5), row.GetInteger(6)));
        spec.version = version;
        change.added.push_back(std::make_shared<const Spec>(std::move(spec)));
        return absl::OkStatus();
      }));
  for (auto& [name, change] : changes) {
    ABSL_ASSIGN_OR_RETURN(state.snapshot, ApplyNameChange(state.snapshot, name, std::move(change)));
  }
  return state;
}

absl::Status SpecStore::RunTransaction(absl::FunctionRef<absl::Status()> body) {
  absl::Status status = database_->BeginWrite();
  if (status.ok()) status = body();
  if (status.ok()) status = database_->Execute("COMMIT");
  if (!status.ok()) database_->Rollback();
  return status;
}

absl::StatusOr<bool> SpecStore::ConfirmCommit(int64_t revision) {
  bool is_committed = false;
  // Taking the write lock waits for the end of the earlier transaction.
  ABSL_RETURN_IF_ERROR(RunTransaction([&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(is_committed, HasRevision(revision));
    // A visible commit may not be synced or replicated yet. It is once a later write commits.
    return is_committed ? AllocateRevision().status() : absl::OkStatus();
  }));
  return is_committed;
}

absl::StatusOr<bool> SpecStore::HasRevision(int64_t revision) {
  ABSL_ASSIGN_OR_RETURN(
      const int64_t row_count,
      database_->QueryInteger("SELECT count(*) FROM tilecast_revisions WHERE revision = $1",
                              {revision}));
  return row_count > 0;
}

// The increment is random, so that a database that has lost revisions does not reuse them.
absl::StatusOr<int64_t> SpecStore::AllocateRevision() {
  const auto step = absl::Uniform<int64_t>(absl::BitGen(), 1, int64_t{1} << 28);
  return database_->QueryInteger(
      R"(INSERT INTO tilecast_revisions
         SELECT COALESCE(MAX(revision), 0) + $1 FROM tilecast_revisions RETURNING revision)",
      {step});
}

absl::StatusOr<int64_t> SpecStore::AppendVersion(const Spec& spec) {
  const std::string_view name = spec.proto.name();
  ABSL_ASSIGN_OR_RETURN(const int64_t revision, AllocateRevision());
  ABSL_ASSIGN_OR_RETURN(
      const int64_t version,
      database_->QueryInteger(
          R"(INSERT INTO tilecast_names (name, first_version, last_version, revision)
         VALUES ($1, 1, 1, $2) ON CONFLICT (name)
         DO UPDATE SET last_version = tilecast_names.last_version + 1, revision = $2
         RETURNING last_version)",
          {name, revision}));
  const std::string bytes = spec.proto.SerializeAsString();
  ABSL_RETURN_IF_ERROR(
      database_->Execute("INSERT INTO tilecast_specs VALUES ($1, $2, $3, $4, $5)",
                         {name, version, revision, ComputeChecksum(bytes), bytes}));
  return version;
}

absl::Status SpecStore::DeleteName(std::string_view name) {
  ABSL_RETURN_IF_ERROR(database_->Execute("DELETE FROM tilecast_specs WHERE name = $1", {name}));
  ABSL_ASSIGN_OR_RETURN(const int64_t revision, AllocateRevision());
  return database_->Execute(
      "UPDATE tilecast_names SET first_version = last_version + 1, revision = $2 WHERE name = $1",
      {name, revision});
}

absl::StatusOr<std::optional<Spec>> SpecStore::ReadLastLoaded(std::string_view name) {
  std::optional<Spec> spec;
  ABSL_RETURN_IF_ERROR(database_->Query(
      "SELECT loaded, loaded_checksum FROM tilecast_names WHERE name = $1 AND loaded IS NOT NULL",
      {name}, [&](const Database::Row& row) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(spec, ParseStoredSpec(name, row.GetBytes(0), row.GetInteger(1)));
        return absl::OkStatus();
      }));
  return spec;
}

absl::Status SpecStore::WriteLastLoaded(const Spec& spec) {
  const std::string bytes = spec.proto.SerializeAsString();
  return database_->Execute(
      "UPDATE tilecast_names SET loaded = $2, loaded_checksum = $3 WHERE name = $1",
      {spec.proto.name(), bytes, ComputeChecksum(bytes)});
}

}  // namespace tilecast
