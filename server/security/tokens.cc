#include "server/security/tokens.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/codec/message_file.h"

namespace tilecast {

absl::StatusOr<Tokens> Tokens::Parse(std::string_view text) {
  constexpr size_t kMinTokenLength = 16;
  Tokens tokens;
  int line_number = 0;
  ABSL_ASSIGN_OR_RETURN(text, DecodeUtf8Text(text));
  const std::string normalized_text = absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  for (const std::string_view line : absl::StrSplit(normalized_text, '\n')) {
    const auto make_error = [&](const auto&... cause) {
      return absl::InvalidArgumentError(absl::StrCat("line ", line_number, ": ", cause...));
    };
    ++line_number;
    std::vector<std::string_view> fields =
        absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
    fields.erase(std::ranges::find(fields, '#', &std::string_view::front), fields.end());
    if (fields.empty()) continue;
    const std::string role = absl::AsciiStrToLower(fields.front());
    if (fields.size() != 2 || (role != "user" && role != "admin")) {
      return make_error(R"(expected "user TOKEN" or "admin TOKEN", in UTF-8)");
    }
    const std::string_view token = fields.back();
    if (token.size() < kMinTokenLength || !std::ranges::all_of(token, absl::ascii_isgraph)) {
      return make_error("a token must be ", kMinTokenLength,
                        " or more ASCII characters; `openssl rand -hex 32` generates one");
    }
    if (tokens.FindRole(token) != Role::kAnyone)
      return make_error("the token duplicates one on an earlier line");
    tokens.entries_.emplace_back(ComputeDigest(token),
                                 role == "admin" ? Role::kAdmin : Role::kUser);
  }
  return tokens;
}

Role Tokens::FindRole(std::string_view token) const {
  const Digest digest = ComputeDigest(token);
  Role matched_role = Role::kAnyone;
  for (const auto& [known_digest, role] : entries_) {
    if (CRYPTO_memcmp(known_digest.data(), digest.data(), digest.size()) == 0) matched_role = role;
  }
  return matched_role;
}

Tokens::Digest Tokens::ComputeDigest(std::string_view token) {
  Digest digest{};
  SHA256(reinterpret_cast<const uint8_t*>(token.data()), token.size(), digest.data());
  return digest;
}

}  // namespace tilecast
