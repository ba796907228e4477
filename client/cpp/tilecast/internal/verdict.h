// Converts the outcome of a dry run to the reply of Validate.

#ifndef TILECAST_INTERNAL_VERDICT_H_
#define TILECAST_INTERNAL_VERDICT_H_

#include <optional>

#include "absl/status/statusor.h"
#include "core/codec/report.h"
#include "tilecast/client.h"

namespace tilecast::client_internal {

// A failed check becomes a response. Any other error stays an error.
inline absl::StatusOr<v1::ValidateResponse> ToValidateResponse(
    const absl::StatusOr<ResultInfo>& info) {
  const std::optional<v1::Report> report = GetReport(info.status());
  if (!info.ok() && !report) return info.status();
  v1::ValidateResponse response;
  FillValidateResponse(info.ok() ? info->input_spec_version : 0, report ? &*report : nullptr,
                       response);
  return response;
}

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_VERDICT_H_
