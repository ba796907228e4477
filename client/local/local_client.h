// Runs the engine in the caller's process, with the results and errors that a server gives.

#ifndef TILECAST_CLIENT_LOCAL_LOCAL_CLIENT_H_
#define TILECAST_CLIENT_LOCAL_LOCAL_CLIENT_H_

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/engine/planner.h"
#include "core/spec/catalog_snapshot.h"
#include "tilecast/client.h"

namespace tilecast {

// The methods are those of Client. Thread-safe.
class LocalClient {
 public:
  // `spec_paths` are as for the server's --specs. Each spec is version 1 of its name.
  static absl::StatusOr<LocalClient> Create(std::span<const std::filesystem::path> spec_paths);

  // One message for each entry of a directory that Create skipped.
  const std::vector<std::string>& warnings() const { return warnings_; }

  absl::StatusOr<ResultInfo> Transform(const TensorSource& input, const Pipeline& pipeline,
                                       TensorSink& output) const;
  absl::StatusOr<ResultInfo> DryRun(const TensorSource& input, const Pipeline& pipeline) const;
  absl::StatusOr<v1::ValidateResponse> Validate(const TensorSource& input,
                                                const SpecName& spec) const;

  absl::StatusOr<v1::Spec> GetSpec(std::string_view name, int64_t version = 0) const;
  absl::StatusOr<std::vector<v1::SpecSummary>> ListSpecs() const;

 private:
  LocalClient() = default;

  absl::StatusOr<ResultInfo> Run(const TensorSource& input, const PlanRequest& request,
                                 TensorSink& output) const;

  CatalogSnapshot catalog_;
  EngineLimits limits_;
  std::vector<std::string> warnings_;
};

}  // namespace tilecast

#endif  // TILECAST_CLIENT_LOCAL_LOCAL_CLIENT_H_
