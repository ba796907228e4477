#include "core/codec/report.h"

#include <utility>

#include "absl/strings/cord.h"

namespace tilecast {
namespace {

constexpr std::string_view kReportUrl = "type.googleapis.com/tilecast.v1.Report";

}  // namespace

absl::Status AttachReport(absl::Status error, const v1::Report& report) {
  error.SetPayload(kReportUrl, report.SerializeAsCord());
  return error;
}

absl::Status MakeStatusForWire(absl::Status error, v1::Report report) {
  // gRPC's clients start to drop a status at 8 KB, and percent-encoding can triple its text.
  constexpr size_t kMaxDetailBytes = 3072;
  while (report.violations_size() > 1 &&
         error.message().size() + report.ByteSizeLong() > kMaxDetailBytes) {
    report.mutable_violations()->RemoveLast();
  }
  return AttachReport(std::move(error), report);
}

std::optional<v1::Report> GetReport(const absl::Status& status) {
  const std::optional<absl::Cord> payload = status.GetPayload(kReportUrl);
  v1::Report report;
  if (!payload || !report.ParseFromString(*payload)) return std::nullopt;
  return report;
}

void FillValidateResponse(int64_t spec_version, const v1::Report* report,
                          v1::ValidateResponse& response) {
  response.set_valid(report == nullptr);
  response.set_spec_version(report == nullptr ? spec_version : report->spec().version());
  if (report != nullptr) *response.mutable_report() = *report;
}

absl::Status FromBatchError(const v1::Error& error) {
  const absl::Status status(static_cast<absl::StatusCode>(error.code()), error.message());
  return error.has_report() ? AttachReport(status, error.report()) : status;
}

}  // namespace tilecast
