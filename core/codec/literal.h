// Converts literals such as [[1, 2], [3, 4]] to tensors.

#ifndef TILECAST_CORE_CODEC_LITERAL_H_
#define TILECAST_CORE_CODEC_LITERAL_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/codec/literal_syntax.h"
#include "core/tensor/dtype.h"
#include "tensorflow/core/framework/tensor.pb.h"

namespace tilecast {

// In a bound, the infinity on its own side is accepted by every dtype, as the end of its range.
enum class LiteralRole : uint8_t { kValues, kMinimum, kMaximum };

struct LiteralOptions {
  // If null, inferred as in NumPy: bool, int64, uint64, float64, complex128 or string.
  const Dtype* dtype = nullptr;
  // Refuses an integer that a float dtype would change. Implied by a null `dtype`.
  bool require_exact_integers = false;
  LiteralRole role = LiteralRole::kValues;
};

// Each number is rounded once, from its digits to the dtype. One that does not fit is an error.
absl::StatusOr<tensorflow::TensorProto> ParseLiteral(std::string_view text,
                                                     const LiteralOptions& options = {});
absl::StatusOr<tensorflow::TensorProto> ParseLiteral(const LiteralSyntax& syntax,
                                                     const LiteralOptions& options);

// Decodes a string token: quoted, with the escapes of JSON, Python or C, or {"b64": "..."}.
absl::StatusOr<std::string> ParseStringToken(std::string_view token);

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_LITERAL_H_
