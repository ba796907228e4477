// What the libFuzzer targets share.

#ifndef TILECAST_TESTS_FUZZ_FUZZING_H_
#define TILECAST_TESTS_FUZZ_FUZZING_H_

#include <string_view>

#include "server/grpc/transform_job.h"

namespace tilecast::test {

// Each target defines this, and throws or aborts if the input shows a fault.
void Fuzz(std::string_view input);

// Has a few specs, named "a", "b" and "c", and a result limit that keeps each run short.
const JobPolicy& GetFuzzPolicy();

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_FUZZ_FUZZING_H_
