#include "core/spec/spec.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/codec/tensor_proto_reader.h"
#include "core/kernels/bounds.h"

namespace tilecast {
namespace {

using tensorflow::BoundedTensorSpecProto;

// Fits a bound's shape to the spec's, and adds it to `combined_shape`, the shape of both bounds.
absl::Status PinShape(Dims bound, Spec& spec, Shape& combined_shape) {
  const auto make_error = [&] {
    return absl::InvalidArgumentError(absl::StrCat(
        "its shape ", FormatDims(bound), " cannot broadcast onto ", FormatDims(spec.shape)));
  };
  if (bound.size() > spec.shape.size()) {
    if (!spec.has_unknown_rank) return make_error();
    spec.shape.insert(spec.shape.begin(), bound.size() - spec.shape.size(), kAnySize);
  }
  for (size_t back = 1; back <= bound.size(); ++back) {
    const int64_t size = bound[bound.size() - back];
    int64_t& required = spec.shape[spec.shape.size() - back];
    if (size == 1) continue;
    if (required != kAnySize && required != size) return make_error();
    required = size;
  }
  combined_shape = BroadcastShapes(combined_shape, bound);
  return absl::OkStatus();
}

// `own` counts too, since it is stored even where the other bound makes `combined_shape` empty.
absl::StatusOr<int64_t> GetBoundsBytes(const Dtype& dtype, Dims own, Dims combined_shape) {
  const int64_t entry_bytes = 2 * GetElementSize(GetComparisonElement(dtype.element));
  ABSL_ASSIGN_OR_RETURN(const int64_t own_entries, CountElements(own, entry_bytes));
  ABSL_ASSIGN_OR_RETURN(const int64_t entries, CountElements(combined_shape, entry_bytes));
  return std::max(own_entries, entries) * entry_bytes;
}

// Reads one bound into `stored`, refusing it by its shape before anything is allocated.
absl::StatusOr<Bound> AddBound(const tensorflow::TensorProto& given, Side side, const Limit& limit,
                               Spec& spec, Shape& combined_shape, tensorflow::TensorProto& stored) {
  const Dtype& dtype = *spec.dtype;
  if (dtype.is_string() || IsComplex(dtype.element)) {
    return absl::InvalidArgumentError(absl::StrCat("a ", dtype.name, " spec cannot have bounds"));
  }
  ABSL_ASSIGN_OR_RETURN(const TensorProtoReader reader, TensorProtoReader::Open(given));
  ABSL_RETURN_IF_ERROR(PinShape(reader.type().shape, spec, combined_shape));
  ABSL_ASSIGN_OR_RETURN(const int64_t size,
                        GetBoundsBytes(dtype, reader.type().shape, combined_shape));
  ABSL_RETURN_IF_ERROR(limit.Check(size));

  ABSL_ASSIGN_OR_RETURN(Bound bound, ConvertBound(reader, dtype, side));
  stored.set_dtype(dtype.id);
  WriteShape(bound.shape, *stored.mutable_tensor_shape());
  stored.set_tensor_content(
      std::string_view(reinterpret_cast<const char*>(bound.values.data()), bound.values.size()));
  return bound;
}

absl::Status AddBounds(const BoundedTensorSpecProto& given, const Limit& limit, Spec& spec) {
  if (!given.has_minimum() && !given.has_maximum()) return absl::OkStatus();
  Shape combined_shape;
  std::optional<Bound> minimum;
  std::optional<Bound> maximum;
  if (given.has_minimum()) {
    ABSL_ASSIGN_OR_RETURN(minimum,
                          AddBound(given.minimum(), Side::kMinimum, limit, spec, combined_shape,
                                   *spec.proto.mutable_minimum()),
                          AnnotateStatus("minimum", _));
  }
  if (given.has_maximum()) {
    ABSL_ASSIGN_OR_RETURN(maximum,
                          AddBound(given.maximum(), Side::kMaximum, limit, spec, combined_shape,
                                   *spec.proto.mutable_maximum()),
                          AnnotateStatus("maximum", _));
  }
  if (std::ranges::count(combined_shape, 0) > 0)
    return absl::OkStatus();  // Only empty tensors match.
  ABSL_ASSIGN_OR_RETURN(
      spec.bounds,
      SpecBounds::Combine(spec.dtype->element, combined_shape,
                          std::move(minimum).value_or(MakeOpenBound(*spec.dtype, Side::kMinimum)),
                          std::move(maximum).value_or(MakeOpenBound(*spec.dtype, Side::kMaximum))));
  return absl::OkStatus();
}

absl::Status CompileInto(const BoundedTensorSpecProto& given, const Limit& limit, Spec& spec) {
  ABSL_ASSIGN_OR_RETURN(spec.dtype, LookUpDtype(given.dtype()));
  ABSL_ASSIGN_OR_RETURN(spec.shape, ReadPartialShape(given.shape()));
  spec.has_unknown_rank = given.shape().unknown_rank();
  spec.proto.set_name(given.name());
  spec.proto.set_dtype(given.dtype());
  spec.proto.mutable_shape()->set_unknown_rank(spec.has_unknown_rank);
  WriteShape(spec.shape, *spec.proto.mutable_shape());
  return AddBounds(given, limit, spec);
}

}  // namespace

absl::StatusOr<Spec> Spec::Compile(const BoundedTensorSpecProto& proto, const Limit& size_limit) {
  if (proto.name().empty()) return absl::InvalidArgumentError("the spec has no name");
  Spec spec;
  ABSL_RETURN_IF_ERROR(
      AnnotateStatus("spec " + QuoteText(proto.name()), CompileInto(proto, size_limit, spec)));
  return spec;
}

int64_t Spec::EstimateBoundsBytes(const BoundedTensorSpecProto& proto) {
  Spec any_shape{.has_unknown_rank = true};
  Shape combined_shape;
  int64_t size = 0;
  const absl::StatusOr<const Dtype*> dtype = LookUpDtype(proto.dtype());
  for (const tensorflow::TensorProto* bound : {&proto.minimum(), &proto.maximum()}) {
    const absl::StatusOr<Shape> shape = ReadShape(bound->tensor_shape());
    if (!dtype.ok() || !shape.ok() || !PinShape(*shape, any_shape, combined_shape).ok()) break;
    size = std::max(size, GetBoundsBytes(**dtype, *shape, combined_shape).value_or(0));
  }
  return size;
}

bool Spec::IsEquivalentTo(const Spec& other) const {
  return dtype == other.dtype && shape == other.shape &&
         has_unknown_rank == other.has_unknown_rank && bounds == other.bounds;
}

v1::SpecSummary Spec::Summarize() const {
  v1::SpecSummary summary;
  summary.set_name(proto.name());
  summary.set_version(version);
  summary.set_dtype(proto.dtype());
  *summary.mutable_shape() = proto.shape();
  return summary;
}

v1::Spec Spec::ToMessage() const {
  v1::Spec message;
  *message.mutable_spec() = proto;
  message.set_version(version);
  return message;
}

int64_t Spec::EstimateMemory() const {
  return static_cast<int64_t>(sizeof(Spec) + proto.SpaceUsedLong() +
                              (bounds ? 2 * bounds->minimum.size() : 0));
}

}  // namespace tilecast
