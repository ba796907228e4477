// Registers the files that --specs names.

#ifndef TILECAST_SERVER_REGISTRY_SPEC_FILES_H_
#define TILECAST_SERVER_REGISTRY_SPEC_FILES_H_

#include <filesystem>
#include <span>

#include "absl/status/status.h"
#include "server/registry/registry.h"

namespace tilecast {

// Each path is a spec file or a directory of them. If a file is invalid, or two name the same spec,
// nothing is registered and the error names the file.
absl::Status RegisterSpecFiles(std::span<const std::filesystem::path> paths, Registry& registry);

}  // namespace tilecast

#endif  // TILECAST_SERVER_REGISTRY_SPEC_FILES_H_
