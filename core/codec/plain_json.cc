#include "core/codec/plain_json.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"
#include "core/codec/literal.h"
#include "core/codec/tensor_proto_reader.h"
#include "core/tensor/number.h"

namespace tilecast {
namespace {

using Keys = std::initializer_list<std::string_view>;

constexpr std::string_view kProtobufHint = R"( (protobuf's JSON has a dtype such as "DT_FLOAT"))";

absl::Status CheckKeys(const JsonObject& object, Keys required, Keys optional) {
  ABSL_RETURN_IF_ERROR(object.status);
  for (const auto& [key, value] : object.members) {
    if (std::ranges::contains(required, key) || std::ranges::contains(optional, key)) continue;
    return MakeInputError(FormatLocation(object.document, key), ": unknown key ", QuoteText(key),
                          "; expected one of ", absl::StrJoin(required, ", "), ", ",
                          absl::StrJoin(optional, ", "), kProtobufHint);
  }
  for (const std::string_view key : required) {
    if (!object.members.contains(key)) return MakeInputError("missing key ", QuoteText(key));
  }
  return absl::OkStatus();
}

bool HasValue(const JsonObject& object, std::string_view key) {
  return object.members.contains(key) && object.members.at(key) != "null";
}

// The functions below require that `object` has the key that they read.
absl::StatusOr<LiteralSyntax> SplitMember(const JsonObject& object, std::string_view key) {
  return SplitLiteral(object.members.at(key), object.document);
}

absl::StatusOr<std::string> ParseStringMember(const JsonObject& object, std::string_view key) {
  ABSL_ASSIGN_OR_RETURN(const LiteralSyntax syntax, SplitMember(object, key));
  if (!syntax.shape.empty()) return MakeInputError(QuoteText(key), " is a list; expected a string");
  ABSL_ASSIGN_OR_RETURN(std::string text, ParseStringToken(syntax.tokens.front()),
                        MakeInputError(QuoteText(key), " ", absl::Status(_).message()));
  return text;
}

absl::StatusOr<const Dtype*> ParseDtypeMember(const JsonObject& object) {
  ABSL_ASSIGN_OR_RETURN(const std::string name, ParseStringMember(object, "dtype"));
  return ParseDtype(name);
}

absl::StatusOr<Shape> ParseShapeMember(const JsonObject& object) {
  ABSL_ASSIGN_OR_RETURN(const LiteralSyntax syntax, SplitMember(object, "shape"));
  Shape shape;
  const auto append_size = [&](std::string_view token) {
    const std::optional<ParsedNumber> size = ParseNumber(token);
    if (!size || !size->is_exact || !Encode(Element::kInt64, size->value)) return false;
    shape.push_back(static_cast<int64_t>(size->value));
    return true;
  };
  if (syntax.shape.size() == 1 && std::ranges::all_of(syntax.tokens, append_size)) return shape;
  return MakeInputError(R"("shape" is )", QuoteText(object.members.at("shape")),
                        "; expected a list of integers", kProtobufHint);
}

// A complex number is a [real, imaginary] pair, which has the layout of two floats.
absl::StatusOr<tensorflow::TensorProto> ParseValues(LiteralSyntax& syntax, const Dtype& dtype) {
  if (!IsComplex(dtype.element) || syntax.tokens.empty()) return ParseLiteral(syntax, {&dtype});
  if (syntax.shape.empty() || syntax.shape.back() != 2) {
    return MakeInputError(R"("values" has shape )", FormatDims(syntax.shape), "; expected ",
                          dtype.name, " numbers as [real, imaginary] pairs");
  }
  syntax.shape.pop_back();
  const auto part =
      std::ranges::find(GetAllDtypes(), GetRealElement(dtype.element), &Dtype::element);
  ABSL_ASSIGN_OR_RETURN(tensorflow::TensorProto tensor, ParseLiteral(syntax, {&*part}));
  tensor.set_dtype(dtype.id);
  return tensor;
}

absl::StatusOr<tensorflow::TensorProto> ParseBoundMember(const JsonObject& object,
                                                         std::string_view key,
                                                         const LiteralOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const LiteralSyntax syntax, SplitMember(object, key));
  return ParseLiteral(syntax, options);
}

}  // namespace

bool IsPlainJson(const JsonObject& object) {
  const auto dtype = object.members.find("dtype");
  return object.members.contains("values") ||
         (dtype != object.members.end() && dtype->second.starts_with('"') &&
          !dtype->second.starts_with("\"DT_"));
}

absl::StatusOr<tensorflow::TensorProto> ParsePlainJsonTensor(const JsonObject& object) {
  ABSL_RETURN_IF_ERROR(CheckKeys(object, {"dtype", "values"}, {"shape"}));
  ABSL_ASSIGN_OR_RETURN(const Dtype* dtype, ParseDtypeMember(object));
  ABSL_ASSIGN_OR_RETURN(LiteralSyntax syntax, SplitMember(object, "values"));
  ABSL_ASSIGN_OR_RETURN(tensorflow::TensorProto tensor, ParseValues(syntax, *dtype));
  if (!HasValue(object, "shape")) return tensor;
  ABSL_ASSIGN_OR_RETURN(const Shape shape, ParseShapeMember(object));
  if (shape == syntax.shape) return tensor;
  if (syntax.tokens.empty() && std::ranges::contains(shape, 0))
    return MakeTensorHeader(*dtype, shape);
  return MakeInputError(R"("shape" is )", FormatDims(shape), R"(, but "values" has shape )",
                        FormatDims(syntax.shape));
}

absl::StatusOr<tensorflow::BoundedTensorSpecProto> ParsePlainJsonSpec(const JsonObject& object) {
  ABSL_RETURN_IF_ERROR(
      CheckKeys(object, {"dtype", "shape"}, {"name", "version", "minimum", "maximum"}));
  tensorflow::BoundedTensorSpecProto spec;
  if (HasValue(object, "name")) {
    ABSL_ASSIGN_OR_RETURN(*spec.mutable_name(), ParseStringMember(object, "name"));
  }
  ABSL_ASSIGN_OR_RETURN(const Dtype* dtype, ParseDtypeMember(object));
  spec.set_dtype(dtype->id);
  if (HasValue(object, "shape")) {
    ABSL_ASSIGN_OR_RETURN(const Shape shape, ParseShapeMember(object));
    WriteShape(shape, *spec.mutable_shape());
  } else {
    spec.mutable_shape()->set_unknown_rank(true);
  }
  if (HasValue(object, "minimum")) {
    ABSL_ASSIGN_OR_RETURN(
        *spec.mutable_minimum(),
        ParseBoundMember(object, "minimum", {.dtype = dtype, .role = LiteralRole::kMinimum}));
  }
  if (HasValue(object, "maximum")) {
    ABSL_ASSIGN_OR_RETURN(
        *spec.mutable_maximum(),
        ParseBoundMember(object, "maximum", {.dtype = dtype, .role = LiteralRole::kMaximum}));
  }
  return spec;
}

}  // namespace tilecast
