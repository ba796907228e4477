#include "core/codec/spec_file.h"

#include <algorithm>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/codec/plain_json.h"
#include "utf8_validity.h"

namespace tilecast {
namespace {

using tensorflow::BoundedTensorSpecProto;
using tensorflow::StructuredValue;

absl::Status CollectLeaves(const StructuredValue& value, const std::string& path,
                           SpecProtos& leaves) {
  const auto visit_child = [&](const auto& key, const StructuredValue& child) {
    return CollectLeaves(child, absl::StrCat(path, "/", key), leaves);
  };
  const auto visit_indexed_children = [&](const auto& children) -> absl::Status {
    for (int i = 0; i < children.size(); ++i) ABSL_RETURN_IF_ERROR(visit_child(i, children[i]));
    return absl::OkStatus();
  };

  switch (value.kind_case()) {
    case StructuredValue::kBoundedTensorSpecValue:
      leaves.emplace_back(value.bounded_tensor_spec_value()).set_name(path);
      break;
    case StructuredValue::kTensorSpecValue:
      leaves.emplace_back().set_name(path);
      leaves.back().set_dtype(value.tensor_spec_value().dtype());
      *leaves.back().mutable_shape() = value.tensor_spec_value().shape();
      break;
    case StructuredValue::kListValue: return visit_indexed_children(value.list_value().values());
    case StructuredValue::kTupleValue: return visit_indexed_children(value.tuple_value().values());
    case StructuredValue::kDictValue:
      for (const auto& [key, child] : value.dict_value().fields()) {
        ABSL_RETURN_IF_ERROR(visit_child(key, child));
      }
      break;
    case StructuredValue::kNamedTupleValue:
      for (const auto& pair : value.named_tuple_value().values()) {
        ABSL_RETURN_IF_ERROR(visit_child(pair.key(), pair.value()));
      }
      break;
    case StructuredValue::kNoneValue: break;
    case StructuredValue::KIND_NOT_SET:
      return absl::InvalidArgumentError(
          absl::StrCat(QuoteText(path), " is an empty StructuredValue"));
  }
  return absl::OkStatus();
}

// Whether a file begins with one of StructuredValue's fields. Apart from none_value in binary,
// which holds no spec anyway, the two messages share no field name or number.
bool IsNested(std::string_view bytes, MessageFormat format) {
  StructuredValue nested;
  // A failed parse still leaves the fields that it had reached set.
  ParseMessage(bytes, format, nested).IgnoreError();
  return nested.kind_case() != StructuredValue::KIND_NOT_SET && !nested.has_none_value();
}

absl::StatusOr<BoundedTensorSpecProto> ParseSingleSpec(std::string_view bytes,
                                                       MessageFormat format) {
  if (format == MessageFormat::kJson) {
    ABSL_ASSIGN_OR_RETURN(const std::string_view text, DecodeUtf8Text(bytes));
    const JsonObject object = SplitJsonObject(text);
    if (IsPlainJson(object)) return ParsePlainJsonSpec(object);
  }
  BoundedTensorSpecProto spec;
  ABSL_RETURN_IF_ERROR(ParseMessage(bytes, format, spec));
  return spec;
}

}  // namespace

absl::StatusOr<SpecProtos> ParseSpecs(std::string_view bytes, MessageFormat format,
                                      std::string_view stem) {
  if (bytes.empty()) return absl::InvalidArgumentError("the file holds no spec");
  SpecProtos specs;
  if (IsNested(bytes, format)) {
    StructuredValue nested;
    ABSL_RETURN_IF_ERROR(ParseMessage(bytes, format, nested));
    ABSL_RETURN_IF_ERROR(CollectLeaves(nested, std::string(stem), specs));
  } else {
    ABSL_ASSIGN_OR_RETURN(BoundedTensorSpecProto single, ParseSingleSpec(bytes, format));
    if (single.ByteSizeLong() > 0) {
      if (single.name().empty()) single.set_name(stem);
      specs.push_back(std::move(single));
    }
  }
  if (specs.empty()) return absl::InvalidArgumentError("the file holds no spec");

  const auto name = [](const BoundedTensorSpecProto& spec) {
    return std::string_view(spec.name());
  };
  if (!std::ranges::all_of(specs, utf8_range::IsStructurallyValid, name)) {
    return absl::InvalidArgumentError("a spec's name is not UTF-8");
  }
  std::ranges::sort(specs, {}, name);
  if (const auto duplicate = std::ranges::adjacent_find(specs, {}, name);
      duplicate != specs.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat("two specs are named ", QuoteText(duplicate->name())));
  }
  return specs;
}

absl::StatusOr<SpecProtos> ReadSpecFile(const std::filesystem::path& path) {
  const auto read = [&]() -> absl::StatusOr<SpecProtos> {
    ABSL_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
    ABSL_ASSIGN_OR_RETURN(const MessageFormat format, GetMessageFormat(path));
    return ParseSpecs(bytes, format, path.stem().string());
  };
  absl::StatusOr<SpecProtos> specs = read();
  if (!specs.ok()) return AnnotateStatus(path.string(), specs.status());
  return specs;
}

}  // namespace tilecast
