// Uniform access to TensorProto's typed fields.

#ifndef TILECAST_CORE_CODEC_TYPED_FIELDS_H_
#define TILECAST_CORE_CODEC_TYPED_FIELDS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/tensor/dtype.h"
#include "tensorflow/core/framework/tensor.pb.h"

namespace tilecast {

// A typed field's array. A complex number is two entries. For strings, `data` is null.
struct TypedValues {
  const void* data = nullptr;
  int64_t entries = 0;
};

TypedValues GetTypedValues(const tensorflow::TensorProto& tensor, TypedField field);

// Any typed field that is not empty.
std::optional<TypedField> FindTypedField(const tensorflow::TensorProto& tensor);

// "float_val".
std::string_view GetFieldName(TypedField field);

// Puts `count` elements into the dtype's typed field, which is empty.
void SetTypedValues(const Dtype& dtype, const std::byte* data, int64_t count,
                    tensorflow::TensorProto& tensor);

// The maximum serialized size of one number in its typed field.
int64_t GetMaxTypedSize(const Dtype& dtype);

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_TYPED_FIELDS_H_
