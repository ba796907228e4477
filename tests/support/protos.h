// Messages for tests, from text and from bytes.

#ifndef TILECAST_TESTS_SUPPORT_PROTOS_H_
#define TILECAST_TESTS_SUPPORT_PROTOS_H_

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/shape.h"
#include "google/protobuf/text_format.h"
#include "tensorflow/core/framework/tensor.pb.h"

namespace tilecast::test {

template <class Message>
Message Parse(std::string_view text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument("bad text format: " + std::string(text));
  }
  return message;
}

// A tensor whose other fields, such as "float_val: [1, 2]", are given as text.
inline tensorflow::TensorProto Tensor(tensorflow::DataType dtype, const Shape& shape,
                                      std::string_view fields = "") {
  auto tensor = Parse<tensorflow::TensorProto>(fields);
  tensor.set_dtype(dtype);
  WriteShape(shape, *tensor.mutable_tensor_shape());
  return tensor;
}

// The values as they lie in tensor_content.
template <class T>
std::string PackValues(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_PROTOS_H_
