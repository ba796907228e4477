// The calls that bench-timer times: one for each Job::CallKind.

#ifndef TILECAST_TESTS_BENCH_CALLS_H_
#define TILECAST_TESTS_BENCH_CALLS_H_

#include <functional>
#include <string_view>

#include "absl/status/status.h"
#include "bench.pb.h"
#include "tilecast/tensor.h"

namespace tilecast::bench {

struct Workload {
  Job job;
  TensorView input;
  std::string_view expected;
  Shape expected_shape;
};

// Makes one complete call, from the input array to the result array. With `check`, a result that is
// not the expected one is DATA_LOSS.
using Call = std::function<absl::Status(bool check)>;

// The call has its own connection. `workload` must outlive it.
Call MakeCall(const Workload& workload);

}  // namespace tilecast::bench

#endif  // TILECAST_TESTS_BENCH_CALLS_H_
