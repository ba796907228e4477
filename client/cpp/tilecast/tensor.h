// Tensors in memory.

#ifndef TILECAST_TENSOR_H_
#define TILECAST_TENSOR_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/codec/tensor_proto_reader.h"
#include "core/tensor/buffer.h"
#include "tensorflow/core/framework/tensor.pb.h"

namespace tilecast {

// The dtype of a C++ type. The others, such as bfloat16, are handled as bytes.
template <class T>
constexpr tensorflow::DataType DataTypeOf() {
  using std::is_same_v;
  if constexpr (is_same_v<T, bool>) return tensorflow::DT_BOOL;
  if constexpr (is_same_v<T, int8_t>) return tensorflow::DT_INT8;
  if constexpr (is_same_v<T, int16_t>) return tensorflow::DT_INT16;
  if constexpr (is_same_v<T, int32_t>) return tensorflow::DT_INT32;
  if constexpr (is_same_v<T, int64_t>) return tensorflow::DT_INT64;
  if constexpr (is_same_v<T, uint8_t>) return tensorflow::DT_UINT8;
  if constexpr (is_same_v<T, uint16_t>) return tensorflow::DT_UINT16;
  if constexpr (is_same_v<T, uint32_t>) return tensorflow::DT_UINT32;
  if constexpr (is_same_v<T, uint64_t>) return tensorflow::DT_UINT64;
  if constexpr (is_same_v<T, float>) return tensorflow::DT_FLOAT;
  if constexpr (is_same_v<T, double>) return tensorflow::DT_DOUBLE;
  if constexpr (is_same_v<T, std::complex<float>>) return tensorflow::DT_COMPLEX64;
  if constexpr (is_same_v<T, std::complex<double>>) return tensorflow::DT_COMPLEX128;
  if constexpr (is_same_v<T, std::string_view>) return tensorflow::DT_STRING;
  return tensorflow::DT_INVALID;
}

template <class T>
concept TensorElement = DataTypeOf<T>() != tensorflow::DT_INVALID;

// Borrows row-major elements. The elements of a string tensor are std::string_views.
class TensorView {
 public:
  // `data` must have `type.bytes()` bytes.
  TensorView(TensorType type, const std::byte* data) : type_(std::move(type)), data_(data) {}

  // INVALID_ARGUMENT unless `bytes` has exactly the size of the shape.
  static absl::StatusOr<TensorView> Of(tensorflow::DataType dtype, std::span<const std::byte> bytes,
                                       const Shape& shape);

  // The same for a vector, array or span that outlives the view.
  template <std::ranges::contiguous_range Values, class T = std::ranges::range_value_t<Values>>
    requires std::ranges::borrowed_range<Values> && TensorElement<T>
  static absl::StatusOr<TensorView> Of(Values&& values, const Shape& shape) {
    return Of(DataTypeOf<T>(), std::as_bytes(std::span(values)), shape);
  }

  const TensorType& type() const { return type_; }
  const Dtype& dtype() const { return *type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  std::span<const std::byte> bytes() const { return {data_, static_cast<size_t>(type_.bytes())}; }

  // INVALID_ARGUMENT if the elements are not of type T.
  template <TensorElement T>
  absl::StatusOr<std::span<const T>> values() const {
    if (absl::Status status = CheckElementType(DataTypeOf<T>()); !status.ok()) return status;
    return std::span(reinterpret_cast<const T*>(data_), static_cast<size_t>(type_.count));
  }

  // Replaces `proto` with a copy.
  void ToProto(tensorflow::TensorProto& proto) const;

 private:
  absl::Status CheckElementType(tensorflow::DataType expected) const;

  TensorType type_;
  const std::byte* data_;
};

// A view that owns its elements. Moving it does not move them.
class Tensor : public TensorView {
 public:
  // `string_bytes` holds whatever the views in `elements` refer to.
  Tensor(TensorType type, Buffer elements, std::vector<Buffer> string_bytes = {})
      : TensorView(std::move(type), elements.data()),
        elements_(std::move(elements)),
        string_bytes_(std::move(string_bytes)) {}

  // Copies a TensorProto in any encoding.
  static absl::StatusOr<Tensor> FromProto(const tensorflow::TensorProto& proto);

 private:
  Buffer elements_;
  std::vector<Buffer> string_bytes_;
};

}  // namespace tilecast

#endif  // TILECAST_TENSOR_H_
