#include "cli/flag_values.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"

namespace tilecast::cli {
absl::StatusOr<Shape> ParseDims(std::string_view flag, std::string_view text) {
  std::string_view list = absl::StripAsciiWhitespace(text);
  if ((list.starts_with('[') && list.ends_with(']')) ||
      (list.starts_with('(') && list.ends_with(')'))) {
    list = absl::StripAsciiWhitespace(list.substr(1, list.size() - 2));
  }
  if (list.empty()) return absl::StatusOr<Shape>(std::in_place);
  Shape dims;
  for (std::string_view field : absl::StrSplit(absl::StripSuffix(list, ","), ',')) {
    field = absl::StripAsciiWhitespace(field);
    int64_t size = kAnySize;
    if (field != "?" && field != "None" && !absl::SimpleAtoi(field, &size)) {
      return MakeInputError(flag, " is ", QuoteText(text),
                            "; expected comma-separated integers such as 2,3");
    }
    dims.push_back(size);
  }
  return dims;
}

SpecName MakeSpecName(const SpecArgument& spec) {
  return {spec.name.value_or(""), spec.version, spec.batch_dims};
}

ClientOptions MakeClientOptions(const Arguments& args) {
  ClientOptions options{.address = args.server,
                        .attempts = args.attempts,
                        .token = args.token,
                        .token_file = args.token_file,
                        .insecure = args.insecure};
  if (args.tls) options.tls = {args.tls_ca, args.tls_cert, args.tls_key, args.tls_server_name};
  if (args.timeout_seconds) options.timeout = absl::Seconds(*args.timeout_seconds);
  return options;
}

}  // namespace tilecast::cli
