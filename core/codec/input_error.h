// The error for malformed user input.

#ifndef TILECAST_CORE_CODEC_INPUT_ERROR_H_
#define TILECAST_CORE_CODEC_INPUT_ERROR_H_

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace tilecast {

// INVALID_ARGUMENT, with the concatenation of `message_parts`.
absl::Status MakeInputError(const auto&... message_parts) {
  return absl::InvalidArgumentError(absl::StrCat(message_parts...));
}

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_INPUT_ERROR_H_
