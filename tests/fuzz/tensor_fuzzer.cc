// Tensor decoding: whatever can be read, can be written and read again as the same elements.

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "core/codec/typed_fields.h"
#include "tests/fuzz/fuzzing.h"

namespace tilecast::test {

void Fuzz(std::string_view input) {
  tensorflow::TensorProto tensor;
  if (!tensor.ParseFromString(input)) return;
  const absl::StatusOr<TensorProtoReader> reader = TensorProtoReader::Open(tensor);
  if (!reader.ok()) return;

  // The end of the tensor, which may be huge, is where the last value repeats.
  const Dtype& dtype = *reader->type().dtype;
  const int64_t count = std::min<int64_t>(reader->type().count, 5000);
  std::vector<std::byte> first(count * dtype.size());
  if (!reader->CopyTo(reader->type().count - count, count, first.data()).ok()) return;

  tensorflow::TensorProto typed;
  typed.set_dtype(dtype.id);
  WriteShape(Shape{count}, *typed.mutable_tensor_shape());
  SetTypedValues(dtype, first.data(), count, typed);
  std::vector<std::byte> second(first.size());
  const bool same = TensorProtoReader::Open(typed).value().CopyTo(0, count, second.data()).ok() &&
                    (dtype.is_string() ? std::ranges::equal(AsStrings(first.data(), count),
                                                            AsStrings(second.data(), count))
                                       : first == second);
  if (!same) throw std::runtime_error("the elements changed on the way");
}

}  // namespace tilecast::test
