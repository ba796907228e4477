#include "core/spec/spec_loader.h"

#include <format>
#include <map>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/codec/message_file.h"
#include "core/codec/spec_file.h"

namespace tilecast {
namespace {

namespace fs = std::filesystem;

absl::Status AddFiles(const fs::path& path, absl::FunctionRef<void(std::string_view)> warn,
                      std::set<fs::path>& files) {
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    files.insert(path.lexically_normal());
    return absl::OkStatus();
  }
  bool has_spec_file = false;
  for (fs::directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
    // Editors, macOS and Kubernetes' volumes all leave hidden entries beside the real files.
    if (it->path().filename().string().starts_with('.')) continue;
    if (std::error_code unknown; !it->is_directory(unknown) && GetMessageFormat(it->path()).ok()) {
      files.insert(it->path().lexically_normal());
      has_spec_file = true;
    } else {
      warn(std::format("skipping {}: it is not a spec file", QuoteText(it->path().string())));
    }
  }
  if (error) return absl::ErrnoToStatus(error.value(), path.string());
  if (!has_spec_file)
    warn(std::format("the directory {} has no spec files", QuoteText(path.string())));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Spec>> LoadSpecFiles(std::span<const fs::path> paths,
                                                SpecCompiler compile,
                                                absl::FunctionRef<void(std::string_view)> warn) {
  std::set<fs::path> files;
  for (const fs::path& path : paths) ABSL_RETURN_IF_ERROR(AddFiles(path, warn, files));

  std::vector<Spec> specs;
  std::map<std::string, std::string> file_by_name;
  for (const fs::path& file : files) {
    ABSL_ASSIGN_OR_RETURN(const SpecProtos protos, ReadSpecFile(file));
    for (const tensorflow::BoundedTensorSpecProto& proto : protos) {
      ABSL_ASSIGN_OR_RETURN(specs.emplace_back(), compile(proto), AnnotateStatus(file.string(), _));
      const auto [first, is_new] = file_by_name.try_emplace(proto.name(), file.string());
      if (is_new) continue;
      return absl::InvalidArgumentError(absl::StrCat(
          file.string(), ": spec ", QuoteText(proto.name()), " is also in ", first->second));
    }
  }
  return specs;
}

}  // namespace tilecast
