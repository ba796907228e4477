// The table of ops.

#ifndef TILECAST_CORE_ENGINE_OPS_OP_TABLE_H_
#define TILECAST_CORE_ENGINE_OPS_OP_TABLE_H_

#include <utility>

#include "absl/status/status.h"
#include "core/engine/plan_builder.h"
#include "tilecast/v1/tensor_service.pb.h"

// A row for each field of `v1::Op`. It declares the function Plan<Name>, which takes that field,
// checks it against `builder.type()`, and adds the op. A file in this directory defines it.
#define TILECAST_FOR_EACH_OP(ROW) \
  ROW(Tile, tile)                 \
  ROW(Cast, cast)                 \
  ROW(Add, add)                   \
  ROW(Subtract, subtract)         \
  ROW(Multiply, multiply)         \
  ROW(Divide, divide)             \
  ROW(Clip, clip)                 \
  ROW(Transpose, transpose)       \
  ROW(Reshape, reshape)           \
  ROW(Slice, slice)               \
  ROW(Reverse, reverse)

namespace tilecast {

#define TILECAST_DECLARE_OP(Name, field) \
  absl::Status Plan##Name(decltype(std::declval<v1::Op>().field()) op, PlanBuilder& builder);
TILECAST_FOR_EACH_OP(TILECAST_DECLARE_OP)
#undef TILECAST_DECLARE_OP

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_OPS_OP_TABLE_H_
