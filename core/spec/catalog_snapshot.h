// An immutable view of all registered specs at one moment.

#ifndef TILECAST_CORE_SPEC_CATALOG_SNAPSHOT_H_
#define TILECAST_CORE_SPEC_CATALOG_SNAPSHOT_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/spec/spec.h"

namespace tilecast {

struct CatalogNode;

// Snapshots share their structure: a copy takes O(1) time, and a lookup or a derived snapshot
// O(log n) for n versions in all. The versions of a name are consecutive. Thread-compatible.
class CatalogSnapshot {
 public:
  // Each spec becomes version 1 of its name. INVALID_ARGUMENT if two have the same name.
  static absl::StatusOr<CatalogSnapshot> FromSpecs(std::vector<Spec> specs);

  // `version` 0 means the latest. A missing spec is NOT_FOUND, or UNAVAILABLE if is_stale().
  absl::StatusOr<SpecPtr> Find(std::string_view name, int64_t version) const;

  // Null if no spec has this name.
  SpecPtr FindLatest(std::string_view name) const;

  // The latest versions of up to `max_count` names that sort after `after_name`, in byte order.
  std::vector<SpecPtr> ListLatest(std::string_view after_name, size_t max_count) const;

  int64_t CountVersions(std::string_view name) const;
  int64_t name_count() const { return name_count_; }
  int64_t memory_bytes() const { return memory_bytes_; }  // The sum of Spec::EstimateMemory.

  // Whether the registry may have changes that cannot be read at present.
  bool is_stale() const { return is_stale_; }

  // REQUIRES: spec->version is positive and follows its name's latest version, if there is one.
  [[nodiscard]] CatalogSnapshot WithVersion(SpecPtr spec) const;
  [[nodiscard]] CatalogSnapshot WithoutName(std::string_view name) const;
  [[nodiscard]] CatalogSnapshot WithStaleFlag(bool is_stale) const;

 private:
  std::shared_ptr<const CatalogNode> root_;
  int64_t name_count_ = 0;
  int64_t memory_bytes_ = 0;
  bool is_stale_ = false;
};

}  // namespace tilecast

#endif  // TILECAST_CORE_SPEC_CATALOG_SNAPSHOT_H_
