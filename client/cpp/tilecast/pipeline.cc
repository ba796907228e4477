#include "tilecast/pipeline.h"

namespace tilecast {

v1::SpecRef SpecName::ToProto() const {
  v1::SpecRef ref;
  ref.set_name(name);
  ref.set_version(version);
  ref.set_batch_dims(batch_dims);
  return ref;
}

v1::Operand Operand::ToProto() const {
  v1::Operand operand;
  operand.mutable_values()->Add(values.begin(), values.end());
  operand.mutable_shape()->Add(shape.begin(), shape.end());
  return operand;
}

Pipeline& Pipeline::Tile(const Shape& multiples) {
  request_.add_ops()->mutable_tile()->mutable_multiples()->Add(multiples.begin(), multiples.end());
  return *this;
}

Pipeline& Pipeline::Cast(tensorflow::DataType dtype, CastOptions options) {
  v1::Cast& cast = *request_.add_ops()->mutable_cast();
  cast.set_dtype(dtype);
  cast.set_overflow(options.overflow);
  cast.set_truncate(options.truncate);
  last_cast_ = dtype;
  return *this;
}

Pipeline& Pipeline::Add(const Operand& operand) {
  *request_.add_ops()->mutable_add() = operand.ToProto();
  return *this;
}

Pipeline& Pipeline::Subtract(const Operand& operand) {
  *request_.add_ops()->mutable_subtract() = operand.ToProto();
  return *this;
}

Pipeline& Pipeline::Multiply(const Operand& operand) {
  *request_.add_ops()->mutable_multiply() = operand.ToProto();
  return *this;
}

Pipeline& Pipeline::Divide(const Operand& operand) {
  *request_.add_ops()->mutable_divide() = operand.ToProto();
  return *this;
}

Pipeline& Pipeline::Clip(const std::optional<Operand>& minimum,
                         const std::optional<Operand>& maximum) {
  v1::Clip& clip = *request_.add_ops()->mutable_clip();
  if (minimum) *clip.mutable_minimum() = minimum->ToProto();
  if (maximum) *clip.mutable_maximum() = maximum->ToProto();
  return *this;
}

Pipeline& Pipeline::Clip(const SpecName& spec) {
  *request_.add_ops()->mutable_clip()->mutable_spec() = spec.ToProto();
  return *this;
}

Pipeline& Pipeline::Transpose(const std::vector<int32_t>& perm) {
  request_.add_ops()->mutable_transpose()->mutable_perm()->Add(perm.begin(), perm.end());
  return *this;
}

Pipeline& Pipeline::Reshape(const Shape& shape) {
  request_.add_ops()->mutable_reshape()->mutable_shape()->Add(shape.begin(), shape.end());
  return *this;
}

Pipeline& Pipeline::Slice(const Shape& begin, const Shape& size) {
  v1::Slice& slice = *request_.add_ops()->mutable_slice();
  slice.mutable_begin()->Add(begin.begin(), begin.end());
  slice.mutable_size()->Add(size.begin(), size.end());
  return *this;
}

Pipeline& Pipeline::Reverse(const std::vector<int32_t>& axes) {
  request_.add_ops()->mutable_reverse()->mutable_axes()->Add(axes.begin(), axes.end());
  return *this;
}

Pipeline& Pipeline::CheckInput(const SpecName& spec) {
  *request_.mutable_input_spec() = spec.ToProto();
  return *this;
}

Pipeline& Pipeline::CheckOutput(const SpecName& spec) {
  *request_.mutable_output_spec() = spec.ToProto();
  return *this;
}

}  // namespace tilecast
