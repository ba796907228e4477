// A spec, ready to check tensors against.

#ifndef TILECAST_CORE_SPEC_SPEC_H_
#define TILECAST_CORE_SPEC_SPEC_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/limit.h"
#include "core/spec/spec_bounds.h"
#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"
#include "tensorflow/core/protobuf/struct.pb.h"
#include "tilecast/v1/spec_service.pb.h"

namespace tilecast {

inline constexpr Limit kDefaultSpecSizeLimit = {
    "--max-spec-size", "the size of a spec's two bounds, broadcast together", Limit::Unit::kBytes,
    256 * kMiB};

struct Spec {
  // Checks that `proto` is valid, and copies all that it needs. Errors name the spec.
  static absl::StatusOr<Spec> Compile(const tensorflow::BoundedTensorSpecProto& proto,
                                      const Limit& size_limit);

  // The size that `size_limit` would apply to, from the shapes alone. 0 if they are malformed.
  static int64_t EstimateBoundsBytes(const tensorflow::BoundedTensorSpecProto& proto);

  // Whether both admit the same tensors, however they were written.
  bool IsEquivalentTo(const Spec& other) const;

  // The replies of SpecService.
  v1::SpecSummary Summarize() const;
  v1::Spec ToMessage() const;

  // The approximate memory that it takes.
  int64_t EstimateMemory() const;

  tensorflow::BoundedTensorSpecProto proto;  // With the bounds in the spec's dtype.
  int64_t version = 0;                       // 0 until it is registered.
  const Dtype* dtype = nullptr;
  Shape shape;  // With the dimensions that the bounds pin.
  bool has_unknown_rank =
      false;  // Then `shape` is only the last dimensions, as many as the bounds have.
  std::optional<SpecBounds> bounds;
};

// A request keeps the version that it started with.
using SpecPtr = std::shared_ptr<const Spec>;

}  // namespace tilecast

#endif  // TILECAST_CORE_SPEC_SPEC_H_
