// The dtypes that tilecast supports.

#ifndef TILECAST_CORE_TENSOR_DTYPE_H_
#define TILECAST_CORE_TENSOR_DTYPE_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/tensor/element.h"
#include "tensorflow/core/framework/types.pb.h"

namespace tilecast {

// TensorProto's typed fields. Each has its field number.
enum class TypedField : uint8_t {
  kFloat = 5,
  kDouble = 6,
  kInt = 7,
  kString = 8,
  kComplex64 = 9,
  kInt64 = 10,
  kBool = 11,
  kComplex128 = 12,
  kHalf = 13,
  kUint32 = 16,
  kUint64 = 17,
  kFloat8 = 18,
};

// There is one static Dtype per dtype, so pointers to them stay valid and can be compared.
struct Dtype {
  tensorflow::DataType id;
  std::string_view name;  // As NumPy and TensorFlow's Python API spell it.
  Element element;
  TypedField field;

  int64_t size() const { return GetElementSize(element); }
  bool is_string() const { return element == Element::kString; }
};

std::span<const Dtype> GetAllDtypes();

// INVALID_ARGUMENT if `id` is unset, UNIMPLEMENTED if it is any other that is not supported.
absl::StatusOr<const Dtype*> LookUpDtype(tensorflow::DataType id);

// Accepts the common names, in any letter case: "float16", "half", "DT_HALF", "tf.float16", "fp16".
absl::StatusOr<const Dtype*> ParseDtype(std::string_view name);

}  // namespace tilecast

#endif  // TILECAST_CORE_TENSOR_DTYPE_H_
