// The typed result of a tensor that fails a check.

#ifndef TILECAST_CORE_ENGINE_CHECK_FAILURE_H_
#define TILECAST_CORE_ENGINE_CHECK_FAILURE_H_

#include "absl/status/status.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast {

struct CheckFailure {
  absl::Status status;  // INVALID_ARGUMENT for a dtype or shape, OUT_OF_RANGE for values.
  v1::Report report;    // Has at least one violation.
};

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_CHECK_FAILURE_H_
