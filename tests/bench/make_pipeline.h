// Converts the driver's requests to the client libraries' pipelines.

#ifndef TILECAST_TESTS_BENCH_MAKE_PIPELINE_H_
#define TILECAST_TESTS_BENCH_MAKE_PIPELINE_H_

#include "tilecast/pipeline.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast::bench {

// Returns the input spec and the ops of `request`. Casts get the default options, and a clip must
// have both operands.
Pipeline MakePipeline(const v1::TransformRequest& request);

}  // namespace tilecast::bench

#endif  // TILECAST_TESTS_BENCH_MAKE_PIPELINE_H_
