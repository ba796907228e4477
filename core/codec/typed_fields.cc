#include "core/codec/typed_fields.h"

#include <array>
#include <cstring>
#include <span>

namespace tilecast {
namespace {

using google::protobuf::RepeatedField;

template <class Array>
TypedValues MakeTypedValues(const Array& array) {
  return {array.data(), static_cast<int64_t>(array.size())};
}

// For fields whose entries have the elements' own layout.
template <class T>
void CopyEntries(std::span<const std::byte> bytes, RepeatedField<T>& field) {
  const auto entries = static_cast<int>(bytes.size() / sizeof(T));
  field.Reserve(entries);
  std::memcpy(field.AddNAlreadyReserved(entries), bytes.data(), bytes.size());
}

// For integers of `bits` bits that are stored as T and serialized as int32.
template <class T, int bits = 8 * sizeof(T)>
void WidenEntries(std::span<const std::byte> bytes, RepeatedField<int32_t>& field) {
  constexpr int kUnusedBits = 32 - bits;
  const size_t entries = bytes.size() / sizeof(T);
  field.Reserve(static_cast<int>(entries));
  int32_t* out = field.AddNAlreadyReserved(static_cast<int>(entries));
  for (size_t i = 0; i < entries; ++i) {
    T value;
    std::memcpy(&value, bytes.data() + i * sizeof(T), sizeof(T));
    out[i] = std::is_signed_v<T> ? (int32_t{value} << kUnusedBits) >> kUnusedBits : int32_t{value};
  }
}

void SetIntVal(Element element, std::span<const std::byte> bytes, RepeatedField<int32_t>& field) {
  switch (element) {
    case Element::kInt4: return WidenEntries<int8_t, 4>(bytes, field);
    case Element::kInt8: return WidenEntries<int8_t>(bytes, field);
    case Element::kInt16: return WidenEntries<int16_t>(bytes, field);
    case Element::kUint4:
    case Element::kUint8: return WidenEntries<uint8_t>(bytes, field);
    case Element::kUint16: return WidenEntries<uint16_t>(bytes, field);
    default: return CopyEntries(bytes, field);
  }
}

}  // namespace

TypedValues GetTypedValues(const tensorflow::TensorProto& tensor, TypedField field) {
  switch (field) {
    case TypedField::kFloat: return MakeTypedValues(tensor.float_val());
    case TypedField::kDouble: return MakeTypedValues(tensor.double_val());
    case TypedField::kInt: return MakeTypedValues(tensor.int_val());
    case TypedField::kComplex64: return MakeTypedValues(tensor.scomplex_val());
    case TypedField::kInt64: return MakeTypedValues(tensor.int64_val());
    case TypedField::kBool: return MakeTypedValues(tensor.bool_val());
    case TypedField::kComplex128: return MakeTypedValues(tensor.dcomplex_val());
    case TypedField::kHalf: return MakeTypedValues(tensor.half_val());
    case TypedField::kUint32: return MakeTypedValues(tensor.uint32_val());
    case TypedField::kUint64: return MakeTypedValues(tensor.uint64_val());
    case TypedField::kFloat8: return MakeTypedValues(tensor.float8_val());
    case TypedField::kString: break;
  }
  return {nullptr, tensor.string_val_size()};
}

std::optional<TypedField> FindTypedField(const tensorflow::TensorProto& tensor) {
  for (const Dtype& dtype : GetAllDtypes()) {
    if (GetTypedValues(tensor, dtype.field).entries > 0) return dtype.field;
  }
  return std::nullopt;
}

std::string_view GetFieldName(TypedField field) {
  return tensorflow::TensorProto::descriptor()->FindFieldByNumber(static_cast<int>(field))->name();
}

void SetTypedValues(const Dtype& dtype, const std::byte* data, int64_t count,
                    tensorflow::TensorProto& tensor) {
  if (count == 0) return;
  const std::span bytes(data, static_cast<size_t>(count * dtype.size()));
  switch (dtype.field) {
    case TypedField::kFloat: return CopyEntries(bytes, *tensor.mutable_float_val());
    case TypedField::kDouble: return CopyEntries(bytes, *tensor.mutable_double_val());
    case TypedField::kInt: return SetIntVal(dtype.element, bytes, *tensor.mutable_int_val());
    case TypedField::kComplex64: return CopyEntries(bytes, *tensor.mutable_scomplex_val());
    case TypedField::kInt64: return CopyEntries(bytes, *tensor.mutable_int64_val());
    case TypedField::kBool: return CopyEntries(bytes, *tensor.mutable_bool_val());
    case TypedField::kComplex128: return CopyEntries(bytes, *tensor.mutable_dcomplex_val());
    case TypedField::kHalf: return WidenEntries<uint16_t>(bytes, *tensor.mutable_half_val());
    case TypedField::kUint32: return CopyEntries(bytes, *tensor.mutable_uint32_val());
    case TypedField::kUint64: return CopyEntries(bytes, *tensor.mutable_uint64_val());
    case TypedField::kFloat8:
      return tensor.set_float8_val(reinterpret_cast<const char*>(data), bytes.size());
    case TypedField::kString: break;
  }
  tensor.mutable_string_val()->Reserve(static_cast<int>(count));
  for (const std::string_view string : AsStrings(data, count)) tensor.add_string_val(string);
}

int64_t GetMaxTypedSize(const Dtype& dtype) {
  constexpr int64_t kMaxVarintBytes = 10;  // The size of any negative integer.
  const ElementInfo& info = GetElementInfo(dtype.element);
  if (info.category == Category::kSigned) return kMaxVarintBytes;
  const bool varint = info.category == Category::kUnsigned || dtype.field == TypedField::kHalf;
  return varint ? (8 * dtype.size() + 6) / 7 : dtype.size();
}

}  // namespace tilecast
