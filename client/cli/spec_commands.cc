// spec register, get, list and delete.

#include <algorithm>
#include <iostream>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/table.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"
#include "core/codec/literal.h"
#include "core/codec/spec_file.h"
#include "core/codec/typed_fields.h"
#include "core/tensor/number.h"

namespace tilecast::cli {
namespace {

using tensorflow::BoundedTensorSpecProto;

absl::StatusOr<tensorflow::TensorProto> ParseBound(std::string_view text, const Dtype& dtype,
                                                   LiteralRole role) {
  if (dtype.is_string()) return MakeInputError("a string spec cannot have bounds");
  return ParseLiteral(text, {.dtype = &dtype, .role = role});
}

absl::StatusOr<SpecProtos> MakeSpecFromFlags(const Arguments& args) {
  if (!args.spec.name || !args.dtype) {
    return MakeInputError("spec register needs a FILE, or --name and --dtype");
  }
  BoundedTensorSpecProto spec;
  spec.set_name(*args.spec.name);
  ABSL_ASSIGN_OR_RETURN(const Dtype* dtype, ParseDtype(*args.dtype));
  spec.set_dtype(dtype->id);
  ABSL_ASSIGN_OR_RETURN(const Shape shape, ParseDims("--shape", args.shape.value_or("")));
  WriteShape(shape, *spec.mutable_shape());
  spec.mutable_shape()->set_unknown_rank(!args.shape);
  if (args.minimum) {
    ABSL_ASSIGN_OR_RETURN(*spec.mutable_minimum(),
                          ParseBound(*args.minimum, *dtype, LiteralRole::kMinimum),
                          AnnotateStatus("--min", _));
  }
  if (args.maximum) {
    ABSL_ASSIGN_OR_RETURN(*spec.mutable_maximum(),
                          ParseBound(*args.maximum, *dtype, LiteralRole::kMaximum),
                          AnnotateStatus("--max", _));
  }
  return SpecProtos{std::move(spec)};
}

// Reads every file before anything is registered.
absl::StatusOr<SpecProtos> ReadSpecFiles(const Arguments& args) {
  SpecProtos all;
  std::set<std::string> names;
  for (const std::string& file : args.spec_files) {
    absl::StatusOr<SpecProtos> specs = ReadSpecFile(file);
    if (!specs.ok()) return MakeInputError(specs.status().message());
    for (BoundedTensorSpecProto& spec : *specs) {
      if (!names.insert(spec.name()).second) {
        return MakeInputError(file, ": an earlier file also has a spec named ",
                              QuoteText(spec.name()));
      }
      all.push_back(std::move(spec));
    }
  }
  if (args.spec.name) {
    if (all.size() > 1)
      return MakeInputError("--name can rename one spec, but there are ", all.size());
    all.front().set_name(*args.spec.name);
  }
  return all;
}

std::string GetDtypeName(tensorflow::DataType id) {
  const absl::StatusOr<const Dtype*> dtype = LookUpDtype(id);
  return std::string(dtype.ok() ? (*dtype)->name : tensorflow::DataType_Name(id));
}

std::string FormatSpecShape(const tensorflow::TensorShapeProto& shape,
                            std::string_view unknown_rank) {
  if (shape.unknown_rank()) return std::string(unknown_rank);
  const auto append = [](std::string* out, const auto& dim) { absl::StrAppend(out, dim.size()); };
  return absl::StrCat("[", absl::StrJoin(shape.dim(), ", ", append), "]");
}

// These take a SpecSummary or a BoundedTensorSpecProto.
std::string FormatJsonSpecMembers(const auto& spec, int64_t version) {
  return absl::StrFormat(R"("name": %s, "version": %d, "dtype": "%s", "shape": %s)",
                         FormatJsonString(spec.name()), version, GetDtypeName(spec.dtype()),
                         FormatSpecShape(spec.shape(), "null"));
}

std::vector<std::string> FormatSpecCells(const auto& spec, int64_t version) {
  return {EscapeText(spec.name()), absl::StrCat(version), GetDtypeName(spec.dtype()),
          FormatSpecShape(spec.shape(), "any")};
}

void PrintSummaries(const std::vector<v1::SpecSummary>& specs, bool json) {
  if (json) {
    const auto append = [](std::string* out, const v1::SpecSummary& spec) {
      absl::StrAppend(out, "{", FormatJsonSpecMembers(spec, spec.version()), "}");
    };
    std::cout << '[' << absl::StrJoin(specs, ", ", append) << "]\n";
    return;
  }
  TableRows rows = {{"NAME", "VERSION", "DTYPE", "SHAPE"}};
  for (const v1::SpecSummary& spec : specs) rows.push_back(FormatSpecCells(spec, spec.version()));
  std::cout << FormatTable(rows);
}

absl::Status PrintSpec(const BoundedTensorSpecProto& spec, int64_t version, bool json) {
  const auto bound = [&](const tensorflow::TensorProto& tensor) -> absl::StatusOr<std::string> {
    if (tensor.dtype() == tensorflow::DT_INVALID) return json ? "null" : "none";
    return EncodeToString(tensor, json ? MakeJsonListEncoder : MakePrintEncoder);
  };
  ABSL_ASSIGN_OR_RETURN(const std::string minimum, bound(spec.minimum()));
  ABSL_ASSIGN_OR_RETURN(const std::string maximum, bound(spec.maximum()));
  if (json) {
    std::cout << absl::StrFormat(R"({%s, "minimum": %s, "maximum": %s})",
                                 FormatJsonSpecMembers(spec, version), minimum, maximum)
              << '\n';
    return absl::OkStatus();
  }
  const auto indented = [](std::string_view lines) {
    return absl::StrReplaceAll(lines, {{"\n ", "\n          "}});
  };
  const std::vector<std::string> cells = FormatSpecCells(spec, version);
  std::cout << FormatTable({{"name", cells[0]},
                            {"version", cells[1]},
                            {"dtype", cells[2]},
                            {"shape", cells[3]},
                            {"minimum", indented(minimum)},
                            {"maximum", indented(maximum)}});
  return absl::OkStatus();
}

// Moves the values of `bound` to a typed field. The fields of the narrow floats hold bit patterns,
// so those become float32, which registration converts back exactly.
absl::Status MakeBoundReadable(tensorflow::TensorProto& bound) {
  ABSL_ASSIGN_OR_RETURN(const Tensor tensor, Tensor::FromProto(bound));
  const Dtype& dtype = tensor.dtype();
  bound = MakeTensorHeader(dtype, tensor.shape());
  if (!IsFloat(dtype.element) || dtype.size() >= int64_t{sizeof(float)}) {
    SetTypedValues(dtype, tensor.bytes().data(), tensor.type().count, bound);
    return absl::OkStatus();
  }
  bound.set_dtype(tensorflow::DT_FLOAT);
  for (int64_t offset = 0; offset < tensor.type().bytes(); offset += dtype.size()) {
    bound.add_float_val(static_cast<float>(ReadNumber(dtype.element, &tensor.bytes()[offset])));
  }
  return absl::OkStatus();
}

absl::Status SaveSpec(BoundedTensorSpecProto spec, const std::string& path) {
  const absl::StatusOr<MessageFormat> format = GetMessageFormat(path);
  if (!format.ok()) return AnnotateStatus(path, format.status());
  if (*format != MessageFormat::kBinary) {
    if (spec.has_minimum()) ABSL_RETURN_IF_ERROR(MakeBoundReadable(*spec.mutable_minimum()));
    if (spec.has_maximum()) ABSL_RETURN_IF_ERROR(MakeBoundReadable(*spec.mutable_maximum()));
  }
  ABSL_ASSIGN_OR_RETURN(const std::string bytes, FormatMessage(spec, *format));
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<OutputFile> file, OutputFile::Create(path));
  file->Write(bytes);
  return file->Commit();
}

}  // namespace

absl::Status RunRegisterSpec(const Arguments& args, const Client& client) {
  ABSL_ASSIGN_OR_RETURN(const SpecProtos specs,
                        args.spec_files.empty() ? MakeSpecFromFlags(args) : ReadSpecFiles(args));
  std::vector<v1::SpecSummary> registered;
  absl::Status status;
  for (const BoundedTensorSpecProto& spec : specs) {
    absl::StatusOr<v1::SpecSummary> summary = client.RegisterSpec(spec);
    status = summary.status();
    if (!status.ok()) break;
    registered.push_back(*std::move(summary));
  }
  // Also after a failure, since the earlier specs stay registered.
  if (!registered.empty()) PrintSummaries(registered, args.json);
  return status;
}

absl::Status RunGetSpec(const Arguments& args, const Backend& backend) {
  const SpecName spec_name = MakeSpecName(args.spec);
  ABSL_ASSIGN_OR_RETURN(const v1::Spec found, backend.GetSpec(spec_name.name, spec_name.version));
  return args.output ? SaveSpec(found.spec(), *args.output)
                     : PrintSpec(found.spec(), found.version(), args.json);
}

absl::Status RunListSpecs(const Arguments& args, const Backend& backend) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<v1::SpecSummary> specs, backend.ListSpecs());
  PrintSummaries(specs, args.json);
  return absl::OkStatus();
}

absl::Status RunDeleteSpec(const Arguments& args, const Client& client) {
  const std::string name = MakeSpecName(args.spec).name;
  ABSL_RETURN_IF_ERROR(client.DeleteSpec(name));
  std::cout << (args.json ? absl::StrCat(R"({"deleted": )", FormatJsonString(name), "}")
                          : "deleted spec " + QuoteText(name))
            << '\n';
  return absl::OkStatus();
}

}  // namespace tilecast::cli
