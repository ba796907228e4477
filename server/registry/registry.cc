#include "server/registry/registry.h"

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "spdlog/spdlog.h"

namespace tilecast {
namespace {

constexpr absl::Duration kPollInterval = absl::Milliseconds(500);

// The latest version of the spec's name, if that version is equivalent to `spec`.
std::optional<int64_t> FindEquivalentVersion(const CatalogSnapshot& snapshot, const Spec& spec) {
  const SpecPtr latest = snapshot.FindLatest(spec.proto.name());
  return latest && latest->IsEquivalentTo(spec) ? std::optional(latest->version) : std::nullopt;
}

// Checks that `limits` allow one more version of each of `specs`, whose names are distinct.
absl::Status CheckCapacity(const CatalogSnapshot& snapshot, std::span<const Spec* const> specs,
                           const Limits& limits) {
  int64_t name_count = snapshot.name_count();
  int64_t memory_bytes = snapshot.memory_bytes();
  for (const Spec* spec : specs) {
    const int64_t version_count = snapshot.CountVersions(spec->proto.name());
    ABSL_RETURN_IF_ERROR(version_count == 0 ? limits.specs.Check(++name_count)
                                            : limits.versions.Check(version_count + 1));
    memory_bytes += spec->EstimateMemory();
    ABSL_RETURN_IF_ERROR(limits.registry_size.Check(memory_bytes));
  }
  return absl::OkStatus();
}

// A failure of the database is UNAVAILABLE to the caller, whose request was valid.
absl::Status ToWriteStatus(const absl::Status& status) {
  if (!absl::IsUnavailable(status) && !absl::IsDataLoss(status)) return status;
  return absl::UnavailableError(absl::StrCat("the registry cannot be changed: ", status.message()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Registry>> Registry::Open(const std::string& location,
                                                         const Limits& limits) {
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Database> database, OpenDatabase(location));
  return Open(std::move(database), limits);
}

absl::StatusOr<std::unique_ptr<Registry>> Registry::Open(std::unique_ptr<Database> database,
                                                         const Limits& limits) {
  const std::string name = database->name();
  const bool is_shared = database->is_shared();
  ABSL_ASSIGN_OR_RETURN(SpecStore store, SpecStore::Open(std::move(database)),
                        AnnotateStatus(name, _));
  std::unique_ptr<Registry> registry(new Registry(name, is_shared, std::move(store), limits));
  {
    const absl::MutexLock lock(registry->store_mutex_);
    ABSL_RETURN_IF_ERROR(AnnotateStatus(name, registry->Refresh()));
  }
  registry->poller_.emplace(kPollInterval, [&self = *registry] { self.PollDatabase(); });
  return registry;
}

CatalogSnapshot Registry::GetSnapshot() const {
  const absl::ReaderMutexLock lock(snapshot_mutex_);
  return snapshot_;
}

void Registry::RefreshIfOlderThan(Clock::time_point time) {
  // Only the poller retries a failed database, so that calls do not queue behind its timeouts.
  if (GetSnapshot().is_stale()) return;
  const absl::MutexLock lock(store_mutex_);
  if (last_refresh_start_ <= time && !GetSnapshot().is_stale()) RefreshOrMarkStale();
}

absl::StatusOr<Spec> Registry::Compile(const tensorflow::BoundedTensorSpecProto& proto) const {
  ABSL_RETURN_IF_ERROR(limits_.name_length.Check(std::ssize(proto.name())));
  return Spec::Compile(proto, limits_.spec_size);
}

absl::StatusOr<int64_t> Registry::Register(const Spec& spec) {
  std::optional<int64_t> version;
  ABSL_RETURN_IF_ERROR(
      RunWrite([&](SpecStore& store, const CatalogSnapshot& snapshot) -> absl::Status {
        version = FindEquivalentVersion(snapshot, spec);
        if (version) return absl::OkStatus();
        ABSL_RETURN_IF_ERROR(CheckCapacity(snapshot, std::array{&spec}, limits_));
        ABSL_ASSIGN_OR_RETURN(version, store.AppendVersion(spec));
        return absl::OkStatus();
      }));
  return version.value_or(0);
}

absl::Status Registry::RegisterFromFiles(std::span<const Spec> specs) {
  if (specs.empty()) return absl::OkStatus();
  return RunWrite([&](SpecStore& store, const CatalogSnapshot& snapshot) -> absl::Status {
    std::vector<const Spec*> added;
    for (const Spec& spec : specs) {
      ABSL_ASSIGN_OR_RETURN(const std::optional<Spec> last_loaded,
                            store.ReadLastLoaded(spec.proto.name()));
      if (last_loaded && last_loaded->IsEquivalentTo(spec)) continue;
      if (!FindEquivalentVersion(snapshot, spec)) {
        ABSL_RETURN_IF_ERROR(store.AppendVersion(spec).status());
        added.push_back(&spec);
      }
      ABSL_RETURN_IF_ERROR(store.WriteLastLoaded(spec));
    }
    return CheckCapacity(snapshot, added, limits_);
  });
}

absl::Status Registry::Delete(std::string_view name) {
  return RunWrite([&](SpecStore& store, const CatalogSnapshot& snapshot) -> absl::Status {
    ABSL_RETURN_IF_ERROR(snapshot.Find(name, 0).status());
    return store.DeleteName(name);
  });
}

absl::Status Registry::RunWrite(WriteFunction write) {
  if (GetSnapshot().is_stale()) return ToWriteStatus(absl::UnavailableError("it is unreachable"));
  const absl::MutexLock lock(store_mutex_);
  std::optional<StoredState> written;
  const absl::Status status = store_.RunTransaction([&]() -> absl::Status {
    store_mutex_.AssertHeld();
    ABSL_RETURN_IF_ERROR(Refresh());
    const CatalogSnapshot snapshot = GetSnapshot();
    ABSL_RETURN_IF_ERROR(write(store_, snapshot));
    // Reading back makes the snapshot equal to what is stored. It precedes COMMIT, so that no step
    // can fail once the change is durable.
    ABSL_ASSIGN_OR_RETURN(written, store_.ReadChangesSince({snapshot, revision_}));
    return absl::OkStatus();
  });
  if (!written || written->revision == revision_) return ToWriteStatus(status);
  if (!status.ok()) ABSL_RETURN_IF_ERROR(ResolveFailedCommit(written->revision, status));
  Publish(*std::move(written));
  return absl::OkStatus();
}

// COMMIT can take effect and still return an error, as when its reply is lost.
absl::Status Registry::ResolveFailedCommit(int64_t revision, const absl::Status& commit_error) {
  const absl::StatusOr<bool> is_committed = store_.ConfirmCommit(revision);
  if (is_committed.ok()) return *is_committed ? absl::OkStatus() : ToWriteStatus(commit_error);
  MarkStale(is_committed.status());
  return absl::UnavailableError(
      absl::StrCat("the registry failed during COMMIT, so the change may or may not be stored: ",
                   commit_error.message()));
}

void Registry::PollDatabase() {
  if (!is_shared_ && !GetSnapshot().is_stale()) return;
  const absl::MutexLock lock(store_mutex_);
  RefreshOrMarkStale();
}

void Registry::RefreshOrMarkStale() {
  absl::Status status = Refresh();
  // The peer may have closed an idle connection, which only a query reveals.
  if (!status.ok() && !GetSnapshot().is_stale()) status = Refresh();
  if (!status.ok()) MarkStale(status);
}

absl::Status Registry::Refresh() {
  const Clock::time_point start = Clock::now();
  const CatalogSnapshot snapshot = GetSnapshot();
  ABSL_ASSIGN_OR_RETURN(const bool has_revision, store_.HasRevision(revision_));
  const bool was_reverted = revision_ != 0 && !has_revision;
  ABSL_ASSIGN_OR_RETURN(
      StoredState state,
      store_.ReadChangesSince(
          was_reverted ? StoredState() : StoredState{snapshot.WithStaleFlag(false), revision_}));
  Publish(std::move(state));
  last_refresh_start_ = start;
  if (snapshot.is_stale()) spdlog::info("the registry is reachable again");
  if (was_reverted) {
    spdlog::warn("the registry has reverted to an earlier state; its later changes are lost");
  }
  return absl::OkStatus();
}

void Registry::MarkStale(const absl::Status& cause) {
  const CatalogSnapshot snapshot = GetSnapshot();
  if (snapshot.is_stale()) return;
  Publish({snapshot.WithStaleFlag(true), revision_});
  spdlog::warn("the registry is unreachable: {}", cause.message());
}

void Registry::Publish(StoredState state) {
  revision_ = state.revision;
  const absl::MutexLock lock(snapshot_mutex_);
  std::swap(snapshot_, state.snapshot);  // The old snapshot is freed after the lock is released.
}

}  // namespace tilecast
