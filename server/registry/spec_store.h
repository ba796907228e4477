// Reads and writes specs in a database. docs/specs.md describes the tables.

#ifndef TILECAST_SERVER_REGISTRY_SPEC_STORE_H_
#define TILECAST_SERVER_REGISTRY_SPEC_STORE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/spec/catalog_snapshot.h"
#include "core/spec/spec.h"
#include "server/registry/database.h"

namespace tilecast {

// The stored specs as of `revision`. Every change has a higher revision than all before it.
struct StoredState {
  CatalogSnapshot snapshot;
  int64_t revision = 0;
};

// Not thread-safe, except for CancelPendingQueries.
class SpecStore {
 public:
  // Creates the tables in an empty database. Rejects the format of a newer release.
  static absl::StatusOr<SpecStore> Open(std::unique_ptr<Database> database);

  // `state` with all later changes applied. DATA_LOSS if a stored spec is damaged or missing.
  absl::StatusOr<StoredState> ReadChangesSince(StoredState state);

  // False for a revision that the database lost by reverting to a backup or a lagging standby.
  absl::StatusOr<bool> HasRevision(int64_t revision);

  // Calls `body` while holding the database's write lock. OK means that its writes are durable.
  absl::Status RunTransaction(absl::FunctionRef<absl::Status()> body);

  // After a failed COMMIT: whether the transaction that wrote `revision` is durable nonetheless.
  absl::StatusOr<bool> ConfirmCommit(int64_t revision);

  void CancelPendingQueries() { database_->CancelPendingQueries(); }

  // The rest must be called within RunTransaction.

  absl::StatusOr<int64_t> AppendVersion(const Spec& spec);  // Returns the new version.
  absl::Status DeleteName(std::string_view name);

  // The spec last loaded from a file under a name. DeleteName keeps it.
  absl::StatusOr<std::optional<Spec>> ReadLastLoaded(std::string_view name);
  absl::Status WriteLastLoaded(const Spec& spec);  // REQUIRES: its name has had a version.

 private:
  explicit SpecStore(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  absl::Status CreateOrCheckFormat();
  absl::StatusOr<int64_t> AllocateRevision();

  std::unique_ptr<Database> database_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_REGISTRY_SPEC_STORE_H_
