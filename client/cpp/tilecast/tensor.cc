#include "tilecast/tensor.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/codec/typed_fields.h"
#include "tilecast/internal/canonical_bytes.h"
#include "tilecast/sink.h"

namespace tilecast {

absl::StatusOr<TensorView> TensorView::Of(tensorflow::DataType dtype,
                                          std::span<const std::byte> bytes, const Shape& shape) {
  tensorflow::TensorProto header;
  header.set_dtype(dtype);
  WriteShape(shape, *header.mutable_tensor_shape());
  ABSL_ASSIGN_OR_RETURN(TensorType type, ReadTensorType(header));
  if (type.bytes() != std::ssize(bytes)) {
    return absl::InvalidArgumentError(absl::StrCat(type.dtype->name, " tensor of shape ",
                                                   FormatDims(shape), ": the values have ",
                                                   bytes.size(), " bytes, not ", type.bytes()));
  }
  return TensorView(std::move(type), bytes.data());
}

void TensorView::ToProto(tensorflow::TensorProto& proto) const {
  proto.Clear();
  proto.set_dtype(dtype().id);
  WriteShape(shape(), *proto.mutable_tensor_shape());
  if (dtype().is_string()) {
    SetTypedValues(dtype(), data_, type_.count, proto);
  } else if (client_internal::IsCanonical(dtype().element, bytes())) {
    proto.set_tensor_content(
        std::string_view(reinterpret_cast<const char*>(data_), bytes().size()));
  } else {
    std::string content(reinterpret_cast<const char*>(data_), bytes().size());
    client_internal::Canonicalize(dtype().element, std::as_writable_bytes(std::span(content)));
    proto.set_tensor_content(content);
  }
}

absl::Status TensorView::CheckElementType(tensorflow::DataType expected) const {
  ABSL_ASSIGN_OR_RETURN(const Dtype* expected_dtype, LookUpDtype(expected));
  if (expected_dtype->element == dtype().element) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the tensor holds ", dtype().name, ", not ", expected_dtype->name));
}

absl::StatusOr<Tensor> Tensor::FromProto(const tensorflow::TensorProto& proto) {
  ABSL_ASSIGN_OR_RETURN(const TensorProtoReader reader, TensorProtoReader::Open(proto));
  TensorBuilder builder;
  ABSL_RETURN_IF_ERROR(builder.Start(reader.type()));
  ABSL_RETURN_IF_ERROR(builder.Write(0, reader));
  return builder.Take();
}

}  // namespace tilecast
