// Carries the Report of a failed check inside a status.

#ifndef TILECAST_CORE_CODEC_REPORT_H_
#define TILECAST_CORE_CODEC_REPORT_H_

#include <optional>

#include "absl/status/status.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast {

// `error`, with `report` attached.
absl::Status AttachReport(absl::Status error, const v1::Report& report);

// AttachReport, without the violations that would exceed the size limit of a gRPC status.
absl::Status MakeStatusForWire(absl::Status error, v1::Report report);

// The attached report. A status has one exactly when a tensor failed a check.
std::optional<v1::Report> GetReport(const absl::Status& status);

// A batch item's error, report included.
absl::Status FromBatchError(const v1::Error& error);

// The verdict of a check against version `spec_version` of a spec. `report` is null if it passed.
void FillValidateResponse(int64_t spec_version, const v1::Report* report,
                          v1::ValidateResponse& response);

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_REPORT_H_
