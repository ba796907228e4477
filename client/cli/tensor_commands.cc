// tile, cast, transform, validate and health.

#include <unistd.h>

#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/input.h"
#include "cli/json.h"
#include "cli/op_flags.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/table.h"
#include "core/base/text.h"

namespace tilecast::cli {
namespace {

std::string FormatType(const TensorType& type, bool json) {
  return json ? absl::StrCat("{", FormatJsonTypeMembers(type), "}\n")
              : absl::StrCat(type.dtype->name, " ", FormatDims(type.shape), "\n");
}

}  // namespace

absl::Status RunTransform(const Arguments& args, const Backend& backend) {
  ABSL_ASSIGN_OR_RETURN(const Pipeline pipeline, ParsePipeline(args));
  ABSL_ASSIGN_OR_RETURN(const TensorSource input, OpenInput(args, backend));
  if (args.dry_run) {
    ABSL_ASSIGN_OR_RETURN(const ResultInfo info,
                          backend.DryRun(Progress().TrackReads(input), pipeline));
    std::cout << FormatType(info.type, args.json);
    return absl::OkStatus();
  }

  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Output> output, Output::Open(args));
  ABSL_ASSIGN_OR_RETURN(const ResultInfo info, backend.Transform(input, pipeline, *output));
  ABSL_RETURN_IF_ERROR(output->Commit());
  if (args.json && args.output.value_or("-") != "-") std::cout << FormatType(info.type, true);
  if (!args.json && isatty(STDERR_FILENO) == 1) std::cerr << FormatType(info.type, false);
  return absl::OkStatus();
}

absl::StatusOr<ExitStatus> RunValidate(const Arguments& args, const Backend& backend) {
  ABSL_ASSIGN_OR_RETURN(const TensorSource input, OpenInput(args, backend));
  const SpecName spec = MakeSpecName(args.spec);
  ABSL_ASSIGN_OR_RETURN(const v1::ValidateResponse response,
                        backend.Validate(Progress().TrackReads(input), spec));
  const v1::Report& report = response.report();
  const std::string checked =
      absl::StrCat("spec ", QuoteText(spec.name), " v", response.spec_version());
  if (args.json) {
    std::cout << absl::StrFormat(R"({"valid": %v, "spec_version": %d, "report": %s})",
                                 response.valid(), response.spec_version(),
                                 response.valid() ? "null" : FormatReportJson(report))
              << '\n';
  } else if (response.valid()) {
    std::cout << "valid: it meets " << checked << '\n';
  } else {
    std::cout << "invalid: it breaks " << checked
              << (report.count() > 0 ? " in " + FormatCount(report.count(), "element") : "") << '\n'
              << FormatReportTable(report);
  }
  return response.valid() ? kSuccess : kCheckFailed;
}

absl::Status RunHealth(const Arguments& args, const Client& client) {
  ABSL_RETURN_IF_ERROR(client.Health());
  std::cout << (args.json ? R"({"status": "SERVING"})" : "SERVING") << '\n';
  return absl::OkStatus();
}

}  // namespace tilecast::cli
