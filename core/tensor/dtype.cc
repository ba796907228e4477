#include "core/tensor/dtype.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"

namespace tilecast {
namespace {

constexpr auto kDtypes = std::to_array<Dtype>({
    {tensorflow::DT_FLOAT, "float32", Element::kFloat, TypedField::kFloat},
    {tensorflow::DT_HALF, "float16", Element::kHalf, TypedField::kHalf},
    {tensorflow::DT_BFLOAT16, "bfloat16", Element::kBfloat16, TypedField::kHalf},
    {tensorflow::DT_DOUBLE, "float64", Element::kDouble, TypedField::kDouble},
    {tensorflow::DT_INT8, "int8", Element::kInt8, TypedField::kInt},
    {tensorflow::DT_INT16, "int16", Element::kInt16, TypedField::kInt},
    {tensorflow::DT_INT32, "int32", Element::kInt32, TypedField::kInt},
    {tensorflow::DT_INT64, "int64", Element::kInt64, TypedField::kInt64},
    {tensorflow::DT_UINT8, "uint8", Element::kUint8, TypedField::kInt},
    {tensorflow::DT_UINT16, "uint16", Element::kUint16, TypedField::kInt},
    {tensorflow::DT_UINT32, "uint32", Element::kUint32, TypedField::kUint32},
    {tensorflow::DT_UINT64, "uint64", Element::kUint64, TypedField::kUint64},
    {tensorflow::DT_BOOL, "bool", Element::kBool, TypedField::kBool},
    {tensorflow::DT_STRING, "string", Element::kString, TypedField::kString},
    {tensorflow::DT_COMPLEX64, "complex64", Element::kComplex64, TypedField::kComplex64},
    {tensorflow::DT_COMPLEX128, "complex128", Element::kComplex128, TypedField::kComplex128},
    {tensorflow::DT_FLOAT8_E5M2, "float8_e5m2", Element::kE5m2, TypedField::kFloat8},
    {tensorflow::DT_FLOAT8_E4M3FN, "float8_e4m3fn", Element::kE4m3fn, TypedField::kFloat8},
    {tensorflow::DT_FLOAT8_E4M3FNUZ, "float8_e4m3fnuz", Element::kE4m3fnuz, TypedField::kFloat8},
    {tensorflow::DT_FLOAT8_E4M3B11FNUZ, "float8_e4m3b11fnuz", Element::kE4m3b11fnuz,
     TypedField::kFloat8},
    {tensorflow::DT_FLOAT8_E5M2FNUZ, "float8_e5m2fnuz", Element::kE5m2fnuz, TypedField::kFloat8},
    {tensorflow::DT_INT4, "int4", Element::kInt4, TypedField::kInt},
    {tensorflow::DT_UINT4, "uint4", Element::kUint4, TypedField::kInt},
    {tensorflow::DT_QINT8, "qint8", Element::kInt8, TypedField::kInt},
    {tensorflow::DT_QINT16, "qint16", Element::kInt16, TypedField::kInt},
    {tensorflow::DT_QINT32, "qint32", Element::kInt32, TypedField::kInt},
    {tensorflow::DT_QUINT8, "quint8", Element::kUint8, TypedField::kInt},
    {tensorflow::DT_QUINT16, "quint16", Element::kUint16, TypedField::kInt},
});

// "int" and "i8" are omitted, since libraries disagree on their width.
constexpr auto kDtypeAliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"fp16", "float16"},
    {"f16", "float16"},
    {"bf16", "bfloat16"},
    {"fp32", "float32"},
    {"f32", "float32"},
    {"single", "float32"},
    {"fp64", "float64"},
    {"f64", "float64"},
    {"short", "int16"},
    {"long", "int64"},
    {"boolean", "bool"},
    {"str", "string"},
    {"bytes", "string"},
});

}  // namespace

std::span<const Dtype> GetAllDtypes() { return kDtypes; }

absl::StatusOr<const Dtype*> LookUpDtype(tensorflow::DataType id) {
  const auto* found = std::ranges::find(kDtypes, id, &Dtype::id);
  if (found != kDtypes.end()) return found;
  if (id == tensorflow::DT_INVALID) return absl::InvalidArgumentError("the dtype is not set");
  const std::string name = tensorflow::DataType_IsValid(id)
                               ? std::string(tensorflow::DataType_Name(id))
                               : absl::StrCat("number ", static_cast<int>(id));
  return absl::UnimplementedError(absl::StrCat("dtype ", name, " is not supported"));
}

absl::StatusOr<const Dtype*> ParseDtype(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
  std::string_view base_name = lower;
  for (const std::string_view prefix : {"dt_", "tf.", "np.", "numpy.", "jnp.", "torch."}) {
    absl::ConsumePrefix(&base_name, prefix);
  }
  for (const auto& [alias, canonical_name] : kDtypeAliases) {
    if (base_name == alias) base_name = canonical_name;
  }
  const std::string enumerator = "DT_" + absl::AsciiStrToUpper(base_name);
  for (const Dtype& dtype : GetAllDtypes()) {
    if (base_name == dtype.name || enumerator == tensorflow::DataType_Name(dtype.id)) return &dtype;
  }
  const auto append_name = [](std::string* out, const Dtype& dtype) { out->append(dtype.name); };
  return absl::InvalidArgumentError(absl::StrCat(QuoteText(name), " is not a dtype; use one of ",
                                                 absl::StrJoin(GetAllDtypes(), ", ", append_name)));
}

}  // namespace tilecast
