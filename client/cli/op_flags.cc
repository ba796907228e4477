#include "cli/op_flags.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "cli/flag_values.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"
#include "core/codec/literal.h"
#include "utf8_validity.h"

namespace tilecast::cli {
namespace {

absl::StatusOr<v1::Overflow> ParseOverflow(std::string_view mode) {
  const std::string lower = absl::AsciiStrToLower(mode);
  if (lower == "refuse") return v1::OVERFLOW_UNSPECIFIED;
  if (lower == "saturate") return v1::OVERFLOW_SATURATE;
  if (lower == "wrap") return v1::OVERFLOW_WRAP;
  return MakeInputError(QuoteText(mode), " is not an overflow mode; use refuse, saturate or wrap");
}

// `text` is a dtype, then any of ",truncate" and an overflow mode.
absl::Status AppendCast(std::string_view text, CastOptions options, Pipeline& pipeline) {
  const std::vector<std::string_view> fields = absl::StrSplit(text, ',');
  ABSL_ASSIGN_OR_RETURN(const Dtype* dtype, ParseDtype(fields.front()));
  for (const std::string_view field : std::span(fields).subspan(1)) {
    if (field == "truncate") {
      options.truncate = true;
    } else {
      ABSL_ASSIGN_OR_RETURN(options.overflow, ParseOverflow(field));
    }
  }
  pipeline.Cast(dtype->id, options);
  return absl::OkStatus();
}

// `text` is a literal, or a vector without its brackets.
absl::StatusOr<Operand> ParseOperand(std::string_view text) {
  const std::string literal =
      FindTopLevelDelimiter(text, ",") ? absl::StrCat("[", text, "]") : std::string(text);
  ABSL_ASSIGN_OR_RETURN(const Dtype* float64, LookUpDtype(tensorflow::DT_DOUBLE));
  ABSL_ASSIGN_OR_RETURN(const tensorflow::TensorProto proto,
                        ParseLiteral(literal, {.dtype = float64, .require_exact_integers = true}),
                        AnnotateStatus(QuoteText(literal), _));
  ABSL_ASSIGN_OR_RETURN(const Tensor tensor, Tensor::FromProto(proto));
  ABSL_ASSIGN_OR_RETURN(const std::span<const double> values, tensor.values<double>());
  return Operand(std::vector(values.begin(), values.end()), tensor.shape());
}

absl::Status AppendArithmetic(Pipeline& (Pipeline::*append)(const Operand&), std::string_view text,
                              Pipeline& pipeline) {
  ABSL_ASSIGN_OR_RETURN(const Operand operand, ParseOperand(text));
  (pipeline.*append)(operand);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Operand>> ParseClipBound(std::string_view text) {
  if (absl::StripAsciiWhitespace(text).empty()) return std::nullopt;
  ABSL_ASSIGN_OR_RETURN(Operand bound, ParseOperand(text));
  return std::optional(std::move(bound));
}

absl::Status AppendClip(std::string_view text, Pipeline& pipeline) {
  const std::optional<size_t> comma = FindTopLevelDelimiter(text, ",");
  if (!comma || FindTopLevelDelimiter(text.substr(*comma + 1), ",")) {
    return MakeInputError("the value is ", QuoteText(text),
                          "; expected MIN,MAX, such as 0,1 or ,1 or [0,0],[1,2]");
  }
  ABSL_ASSIGN_OR_RETURN(const auto minimum, ParseClipBound(text.substr(0, *comma)));
  ABSL_ASSIGN_OR_RETURN(const auto maximum, ParseClipBound(text.substr(*comma + 1)));
  pipeline.Clip(minimum, maximum);
  return absl::OkStatus();
}

absl::Status AppendClipToSpec(const std::string& name, const SpecArgument& spec,
                              Pipeline& pipeline) {
  if (!utf8_range::IsStructurallyValid(name)) return MakeInputError("the value is not UTF-8");
  pipeline.Clip(SpecName{name, spec.version, spec.batch_dims});
  return absl::OkStatus();
}

absl::Status AppendWithDims(Pipeline& (Pipeline::*append)(const Shape&), std::string_view text,
                            Pipeline& pipeline) {
  ABSL_ASSIGN_OR_RETURN(const Shape dims, ParseDims("the value", text));
  (pipeline.*append)(dims);
  return absl::OkStatus();
}

absl::Status AppendWithAxes(Pipeline& (Pipeline::*append)(const std::vector<int32_t>&),
                            std::string_view text, Pipeline& pipeline) {
  ABSL_ASSIGN_OR_RETURN(const Shape dims, ParseDims("the value", text));
  for (const int64_t axis : dims) {
    if (!std::in_range<int32_t>(axis)) return MakeInputError("axis ", axis, " is out of range");
  }
  (pipeline.*append)({dims.begin(), dims.end()});
  return absl::OkStatus();
}

// `text` is START:STOP for each dimension, with NumPy's defaults for an empty side.
absl::Status AppendSlice(std::string_view text, Pipeline& pipeline) {
  Shape begin;
  Shape size;
  for (const std::string_view range : absl::StrSplit(text, ',')) {
    const std::vector<std::string_view> sides =
        absl::StrSplit(absl::StripAsciiWhitespace(range), ':');
    int64_t start = 0;
    int64_t stop = 0;
    const bool is_valid =
        sides.size() == 2 &&
        (sides[0].empty() || (absl::SimpleAtoi(sides[0], &start) && start >= 0)) &&
        (sides[1].empty() || (absl::SimpleAtoi(sides[1], &stop) && stop >= start));
    if (!is_valid) {
      return MakeInputError("range ", begin.size(), " is ", QuoteText(range),
                            "; expected START:STOP with 0 <= START <= STOP, such as 2:5, 2: or :");
    }
    begin.push_back(start);
    size.push_back(sides[1].empty() ? -1 : stop - start);
  }
  pipeline.Slice(begin, size);
  return absl::OkStatus();
}

absl::Status AppendOp(const OpArgument& op, const Arguments& args, CastOptions cast_defaults,
                      Pipeline& pipeline) {
  using enum OpArgument::Kind;
  switch (op.kind) {
    case kCast: return AppendCast(op.value, cast_defaults, pipeline);
    case kAdd: return AppendArithmetic(&Pipeline::Add, op.value, pipeline);
    case kSubtract: return AppendArithmetic(&Pipeline::Subtract, op.value, pipeline);
    case kMultiply: return AppendArithmetic(&Pipeline::Multiply, op.value, pipeline);
    case kDivide: return AppendArithmetic(&Pipeline::Divide, op.value, pipeline);
    case kClip: return AppendClip(op.value, pipeline);
    case kClipToSpec: return AppendClipToSpec(op.value, args.clip_spec, pipeline);
    case kTile: return AppendWithDims(&Pipeline::Tile, op.value, pipeline);
    case kReshape: return AppendWithDims(&Pipeline::Reshape, op.value, pipeline);
    case kTranspose: return AppendWithAxes(&Pipeline::Transpose, op.value, pipeline);
    case kReverse: return AppendWithAxes(&Pipeline::Reverse, op.value, pipeline);
    case kSlice: return AppendSlice(op.value, pipeline);
  }
  std::unreachable();
}

}  // namespace

absl::StatusOr<Pipeline> ParsePipeline(const Arguments& args) {
  CastOptions cast_defaults{.truncate = args.truncate};
  ABSL_ASSIGN_OR_RETURN(cast_defaults.overflow, ParseOverflow(args.overflow.value_or("refuse")));
  Pipeline pipeline;
  for (const OpArgument& op : args.ops) {
    ABSL_RETURN_IF_ERROR(AnnotateStatus(op.flag, AppendOp(op, args, cast_defaults, pipeline)));
  }
  if (args.spec.name) pipeline.CheckInput(MakeSpecName(args.spec));
  if (args.output_spec.name) pipeline.CheckOutput(MakeSpecName(args.output_spec));
  return pipeline;
}

}  // namespace tilecast::cli
