#include "tests/fuzz/fuzzing.h"

#include <cstddef>
#include <cstdint>

#include "absl/log/globals.h"
#include "tests/support/in_process.h"
#include "tests/support/protos.h"

namespace tilecast::test {

const JobPolicy& GetFuzzPolicy() {
  static const JobPolicy policy = [] {
    static EngineLimits limits;
    limits.result_size.value = 3 * kMiB;
    limits.ops.value = 8;
    CatalogSnapshot catalog;
    for (const char* spec : {
             "name: 'a' dtype: DT_FLOAT shape { unknown_rank: true } "
             "minimum { dtype: DT_FLOAT float_val: -1 }",
             "name: 'b' dtype: DT_UINT8 shape { dim { size: -1 } dim { size: 3 } } "
             "maximum { dtype: DT_UINT8 tensor_shape { dim { size: 3 } } int_val: [1, 9, 200] }",
             "name: 'c' dtype: DT_HALF shape { unknown_rank: true } maximum { dtype: DT_FLOAT "
             "tensor_shape { dim { size: 2 } dim { size: 1 } } float_val: [1, 5] }",
         }) {
      AddToCatalog(Parse<tensorflow::BoundedTensorSpecProto>(spec), catalog);
    }
    return JobPolicy{catalog, limits};
  }();
  return policy;
}

}  // namespace tilecast::test

// NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);  // Protobuf logs each bad string.
  tilecast::test::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
