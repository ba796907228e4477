#include "server/registry/spec_files.h"

#include <string_view>
#include <vector>

#include "absl/status/status_macros.h"
#include "core/base/text.h"
#include "core/spec/spec_loader.h"
#include "spdlog/spdlog.h"

namespace tilecast {

absl::Status RegisterSpecFiles(std::span<const std::filesystem::path> paths, Registry& registry) {
  const auto compile = [&](const auto& proto) { return registry.Compile(proto); };
  const auto warn = [](std::string_view warning) { spdlog::warn("{}", warning); };
  ABSL_ASSIGN_OR_RETURN(const std::vector<Spec> specs, LoadSpecFiles(paths, compile, warn));
  return AnnotateStatus("--specs", registry.RegisterFromFiles(specs));
}

}  // namespace tilecast
