// The outcome of a request, assembled from its replies.

#ifndef TILECAST_TESTS_SUPPORT_OUTCOME_H_
#define TILECAST_TESTS_SUPPORT_OUTCOME_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast::test {

// Throws std::runtime_error where the replies break the rules of final_status a result streams.
struct Outcome {
  void Add(const v1::TransformResponse& reply);
  void End(absl::Status final_status);

  absl::Status status;
  const Dtype* dtype = nullptr;  // Null if no values came.
  Shape shape;
  std::string bytes;                 // Of numbers, in whichever encoding they came.
  std::vector<std::string> strings;  // Of strings.
  bool packed = false;               // Whether any came in tensor_content.
  int64_t count = 0;
  int replies = 0;
  bool last = false;
  int64_t input_spec_version = 0;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_OUTCOME_H_
