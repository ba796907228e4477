// Reads the spec files that --specs names.

#ifndef TILECAST_CORE_SPEC_SPEC_LOADER_H_
#define TILECAST_CORE_SPEC_SPEC_LOADER_H_

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/spec/spec.h"

namespace tilecast {

using SpecCompiler =
    absl::FunctionRef<absl::StatusOr<Spec>(const tensorflow::BoundedTensorSpecProto&)>;

// Each path is a spec file or a directory of them. Fails, naming the file, if one is invalid or two
// specs have the same name. `warn` receives a message for each entry that is skipped.
absl::StatusOr<std::vector<Spec>> LoadSpecFiles(std::span<const std::filesystem::path> paths,
                                                SpecCompiler compile,
                                                absl::FunctionRef<void(std::string_view)> warn);

}  // namespace tilecast

#endif  // TILECAST_CORE_SPEC_SPEC_LOADER_H_
