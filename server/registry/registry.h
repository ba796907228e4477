// The server's specs: stored in a database, and published as in-memory snapshots.

#ifndef TILECAST_SERVER_REGISTRY_REGISTRY_H_
#define TILECAST_SERVER_REGISTRY_REGISTRY_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "core/spec/catalog_snapshot.h"
#include "core/spec/spec.h"
#include "server/limits.h"
#include "server/periodic_task.h"
#include "server/registry/database.h"
#include "server/registry/spec_store.h"

namespace tilecast {

// Thread-safe. A write blocks on the database. If it returns OK, it is durable and in every later
// snapshot; if the database fails, it returns UNAVAILABLE.
class Registry {
 public:
  using Clock = std::chrono::steady_clock;

  // Loads every stored spec, regardless of `limits`. See OpenDatabase for `location`.
  static absl::StatusOr<std::unique_ptr<Registry>> Open(const std::string& location,
                                                        const Limits& limits);
  static absl::StatusOr<std::unique_ptr<Registry>> Open(std::unique_ptr<Database> database,
                                                        const Limits& limits);

  // For messages. Contains no password.
  const std::string& name() const { return name_; }
  const Limits& limits() const { return limits_; }

  // Whether other servers write to the database. Their changes are polled twice a second.
  bool is_shared() const { return is_shared_; }

  // Takes O(1) time and never blocks on the database. It has all of a transaction or none of it.
  CatalogSnapshot GetSnapshot() const;

  // Blocks until the snapshot has every change committed before `time`, or is stale. Callers that
  // pass the arrival time of their request share one database read.
  void RefreshIfOlderThan(Clock::time_point time);

  // For shutdown: makes pending and future queries fail promptly.
  void CancelPendingQueries() ABSL_NO_THREAD_SAFETY_ANALYSIS { store_.CancelPendingQueries(); }

  // Validates a spec without registering it.
  absl::StatusOr<Spec> Compile(const tensorflow::BoundedTensorSpecProto& proto) const;

  // Adds a version, unless the latest is equivalent to `spec`. Returns the version of `spec`.
  absl::StatusOr<int64_t> Register(const Spec& spec);

  // Registers all or none. Skips a spec that is equivalent to the one last loaded from a file under
  // its name, so that a restart reverts no later registration or delete.
  // REQUIRES: the names are distinct.
  absl::Status RegisterFromFiles(std::span<const Spec> specs);

  absl::Status Delete(std::string_view name);

 private:
  using WriteFunction = absl::FunctionRef<absl::Status(SpecStore&, const CatalogSnapshot&)>;

  Registry(std::string name, bool is_shared, SpecStore store, const Limits& limits)
      : name_(std::move(name)), is_shared_(is_shared), limits_(limits), store_(std::move(store)) {}

  // Calls `write` in a transaction, with an up-to-date snapshot, and publishes the result.
  absl::Status RunWrite(WriteFunction write);
  absl::Status ResolveFailedCommit(int64_t revision, const absl::Status& commit_error)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(store_mutex_);

  void PollDatabase();
  void RefreshOrMarkStale() ABSL_EXCLUSIVE_LOCKS_REQUIRED(store_mutex_);
  absl::Status Refresh() ABSL_EXCLUSIVE_LOCKS_REQUIRED(store_mutex_);
  void MarkStale(const absl::Status& cause) ABSL_EXCLUSIVE_LOCKS_REQUIRED(store_mutex_);
  void Publish(StoredState state) ABSL_EXCLUSIVE_LOCKS_REQUIRED(store_mutex_);

  const std::string name_;
  const bool is_shared_;
  const Limits limits_;

  absl::Mutex store_mutex_;
  SpecStore store_ ABSL_GUARDED_BY(store_mutex_);
  int64_t revision_ ABSL_GUARDED_BY(store_mutex_) = 0;  // Of `snapshot_`.
  Clock::time_point last_refresh_start_ ABSL_GUARDED_BY(store_mutex_);

  mutable absl::Mutex snapshot_mutex_ ABSL_ACQUIRED_AFTER(store_mutex_);
  CatalogSnapshot snapshot_ ABSL_GUARDED_BY(snapshot_mutex_);

  std::optional<PeriodicTask> poller_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_REGISTRY_REGISTRY_H_
