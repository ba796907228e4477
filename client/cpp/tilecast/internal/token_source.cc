#include "tilecast/internal/token_source.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tilecast/internal/address.h"
#include "tilecast/internal/credentials.h"

namespace tilecast::client_internal {
namespace {

constexpr size_t kMaxTokenBytes = 4096;
constexpr std::chrono::seconds kReloadInterval(1);

absl::StatusOr<std::string> FormatAuthorization(std::string_view text) {
  const std::string_view token = absl::StripAsciiWhitespace(text);
  if (token.empty() || token.size() > kMaxTokenBytes ||
      !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        absl::StrCat("a token must be one word of 1 to ", kMaxTokenBytes,
                     " printable ASCII characters, with no role before it"));
  }
  return absl::StrCat("Bearer ", token);
}

absl::StatusOr<std::string> ReadAuthorization(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadCredentialFile(path, "the token file"));
  return FormatAuthorization(text);
}

}  // namespace

absl::StatusOr<std::unique_ptr<TokenSource>> TokenSource::Create(const ClientOptions& options) {
  if (options.token.empty() && options.token_file.empty()) return nullptr;
  if (!options.token.empty() && !options.token_file.empty()) {
    return absl::InvalidArgumentError("token and token_file are both set; expected at most one");
  }
  ABSL_ASSIGN_OR_RETURN(std::string authorization, options.token.empty()
                                                       ? ReadAuthorization(options.token_file)
                                                       : FormatAuthorization(options.token));
  if (!options.tls && !options.insecure && !IsLocalTarget(options.address)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the token would travel to ", options.address,
        " in plaintext; use TLS (--tls) or, in a service mesh, allow it (--insecure)"));
  }
  // A pipe can be read only once. An absolute path survives a change of working directory.
  std::error_code error;
  const bool is_reloadable = std::filesystem::is_regular_file(options.token_file, error);
  return std::make_unique<TokenSource>(
      std::move(authorization),
      is_reloadable ? std::filesystem::absolute(options.token_file, error).string() : "");
}

TokenSource::TokenSource(std::string authorization, std::string path)
    : path_(std::move(path)), authorization_(std::move(authorization)) {}

std::string TokenSource::GetAuthorization() {
  const absl::MutexLock lock(mutex_);
  if (Clock::now() - load_time_ >= kReloadInterval) Reload();
  return authorization_;
}

std::string TokenSource::ReloadAuthorization() {
  const absl::MutexLock lock(mutex_);
  Reload();
  return authorization_;
}

void TokenSource::Reload() {
  load_time_ = Clock::now();
  if (!path_.empty()) authorization_ = ReadAuthorization(path_).value_or(authorization_);
}

}  // namespace tilecast::client_internal
