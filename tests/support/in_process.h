// The engine and the registry without a server around them.

#ifndef TILECAST_TESTS_SUPPORT_IN_PROCESS_H_
#define TILECAST_TESTS_SUPPORT_IN_PROCESS_H_

#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "server/grpc/transform_job.h"
#include "server/registry/registry.h"
#include "tests/support/outcome.h"

namespace tilecast::test {

absl::StatusOr<std::unique_ptr<Registry>> OpenRegistry(const std::string& path = ":memory:",
                                                       const Limits& limits = {});

// Returns the version.
absl::StatusOr<int64_t> Register(Registry& registry,
                                 const tensorflow::BoundedTensorSpecProto& spec);

// Adds `spec` as version 1 of a new name.
void AddToCatalog(const tensorflow::BoundedTensorSpecProto& spec, CatalogSnapshot& catalog);

// Each runs a job to its end. An upload's first message is its header.
Outcome RunTransform(const v1::TransformRequest& request, const JobPolicy& policy);
Outcome RunUpload(std::span<const v1::UploadRequest> messages, const JobPolicy& policy);

// Serializes and parses `response`, after which its strings are visible.
v1::TransformResponse Reparse(const v1::TransformResponse& response);

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_IN_PROCESS_H_
