// Checks of the arguments that several ops share.

#ifndef TILECAST_CORE_ENGINE_OPS_ARGUMENTS_H_
#define TILECAST_CORE_ENGINE_OPS_ARGUMENTS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/tensor/tensor_reader.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast {

// INVALID_ARGUMENT unless the list `field` has one entry for each dimension of `shape`.
absl::Status CheckEntryPerDimension(std::string_view field, int64_t entry_count, Dims shape);

// INVALID_ARGUMENT: "`field`[`index`] is `value`; expected `expected`".
absl::Status MakeEntryError(std::string_view field, int64_t index, std::string_view value,
                            std::string_view expected);
absl::Status MakeEntryError(std::string_view field, int64_t index, int64_t value,
                            std::string_view expected);

// Borrows the values of `operand` as a float64 tensor that broadcasts onto `tensor_shape`.
absl::StatusOr<ArrayReader> ReadOperand(const v1::Operand& operand, Dims tensor_shape);

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_OPS_ARGUMENTS_H_
