// Request planning: any request ends in an error or a well-formed result, validate_only agrees
// with it, and parsing takes no more memory than was estimate.

#include <stdexcept>
#include <utility>

#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "server/call/parse_memory.h"
#include "tests/fuzz/fuzzing.h"
#include "tests/support/in_process.h"

namespace tilecast::test {

void Fuzz(std::string_view input) {
  const int size = static_cast<int>(input.size());
  google::protobuf::io::ArrayInputStream wire(input.data(), size, 61);
  const std::optional<int64_t> estimate =
      EstimateParseMemory(wire, size, *v1::TransformRequest::descriptor());
  v1::TransformRequest request;
  if (!request.ParseFromString(input)) return;
  if (std::cmp_greater(request.SpaceUsedLong(), estimate.value())) {
    throw std::runtime_error("parsing took more than its cost");
  }

  const Outcome outcome = RunTransform(request, GetFuzzPolicy());
  request.set_validate_only(!request.validate_only());
  if (RunTransform(request, GetFuzzPolicy()).status.ok() != outcome.status.ok()) {
    throw std::runtime_error("validate_only changes the verdict");
  }
}

}  // namespace tilecast::test
