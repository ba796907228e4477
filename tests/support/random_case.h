// Random requests, with the outcomes that the model expects.

#ifndef TILECAST_TESTS_SUPPORT_RANDOM_CASE_H_
#define TILECAST_TESTS_SUPPORT_RANDOM_CASE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tensorflow/core/protobuf/struct.pb.h"
#include "tests/support/outcome.h"
#include "tests/support/palette_tensor.h"
#include "tests/support/random.h"
#include "tests/support/random_pipeline.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast::test {

// Any dtype and encoding, up to seven ops, and perhaps specs that the tensor may or may not meet.
// The model runs the ops one after another. The seed decides everything, the specs' names too.
class RandomCase {
 public:
  RandomCase(uint64_t seed, int64_t max_count);

  const v1::TransformRequest& request() const { return request_; }
  const std::vector<tensorflow::BoundedTensorSpecProto>& specs() const { return specs_; }

  // The same request as a header and chunks, cut at random.
  std::vector<v1::UploadRequest> AsUpload(Random& random) const;

  // Empty if `outcome` is right, and else what is wrong with it.
  std::string CompareWithExpected(const Outcome& outcome) const;

  // The same for a request that must fail. With `is_exact`, the report must be the complete one.
  bool is_expected_to_fail() const { return failure_.has_value(); }
  std::string CompareReport(const Outcome& outcome, bool is_exact) const;

 private:
  std::string CompareValues(const Outcome& outcome) const;

  v1::TransformRequest request_;
  std::vector<tensorflow::BoundedTensorSpecProto> specs_;
  PaletteTensor input_;
  PaletteTensor result_;
  std::optional<ExpectedFailure> failure_;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_RANDOM_CASE_H_
