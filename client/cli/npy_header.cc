#include "cli/npy_header.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "cli/flag_values.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"

namespace tilecast::cli {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr int64_t kMaxNpyHeaderBytes = 1 << 16;
constexpr int64_t kMaxNpyStringBytes = 1 << 22;

struct NpyDtype {
  std::string_view code;
  tensorflow::DataType id;
};

constexpr auto kNpyDtypes = std::to_array<NpyDtype>({
    {"b1", tensorflow::DT_BOOL},
    {"i1", tensorflow::DT_INT8},
    {"i2", tensorflow::DT_INT16},
    {"i4", tensorflow::DT_INT32},
    {"i8", tensorflow::DT_INT64},
    {"u1", tensorflow::DT_UINT8},
    {"u2", tensorflow::DT_UINT16},
    {"u4", tensorflow::DT_UINT32},
    {"u8", tensorflow::DT_UINT64},
    {"f2", tensorflow::DT_HALF},
    {"f4", tensorflow::DT_FLOAT},
    {"f8", tensorflow::DT_DOUBLE},
    {"c8", tensorflow::DT_COMPLEX64},
    {"c16", tensorflow::DT_COMPLEX128},
});

// The header is a Python dict. Returns its text from the value of `key` on.
absl::StatusOr<std::string_view> FindNpyField(std::string_view dict, std::string_view key) {
  const size_t colon = dict.find(':', dict.find(absl::StrCat("'", key, "'")));
  if (colon == std::string_view::npos) return MakeInputError("the .npy header has no ", key);
  return absl::StripLeadingAsciiWhitespace(dict.substr(colon + 1));
}

// `descr` is a byte order, a kind and a size, such as "<f4", or the name of a dtype.
absl::StatusOr<const Dtype*> ParseNpyDescr(std::string_view descr, const Dtype* raw_dtype,
                                           NpyHeader& header) {
  std::string_view code = descr;
  header.big_endian = code.starts_with('>');
  code.remove_prefix(std::min(code.find_first_not_of("<>|="), code.size()));
  if (code.starts_with('O'))
    return MakeInputError("the array holds pickled Python objects; expected numbers or strings");

  // NumPy reads "f16" as a 16-byte float, and "float" as float64.
  if (const auto named = ParseDtype(code);
      named.ok() && !(*named)->is_string() && code != "f16" && code != "float") {
    header.item_bytes = (*named)->size();
    return named;
  }
  int32_t size = 0;
  if (!code.empty() && absl::SimpleAtoi(code.substr(1), &size) && size >= 0) {
    header.kind = code.front();
    header.item_bytes = int64_t{size} * (header.kind == 'U' ? 4 : 1);
  }
  if (const auto* known = std::ranges::find(kNpyDtypes, code, &NpyDtype::code);
      known != kNpyDtypes.end()) {
    return LookUpDtype(known->id);
  }
  if (header.kind == 'S' || header.kind == 'U') {
    if (header.item_bytes <= kMaxNpyStringBytes) return LookUpDtype(tensorflow::DT_STRING);
    return MakeInputError("the array's strings are wider than ", FormatBytes(kMaxNpyStringBytes));
  }
  if (header.kind == 'V' || code == "f1") {
    if (raw_dtype && !raw_dtype->is_string() && raw_dtype->size() == size) return raw_dtype;
    return MakeInputError(
        "the array's elements are ", FormatCount(size, "byte"),
        " of no stated dtype, as NumPy saves bfloat16 and float8; name it with --dtype");
  }
  return MakeInputError("NumPy's dtype ", QuoteText(descr), " has no TensorProto equivalent");
}

absl::Status ParseNpyDict(std::string dict, const Dtype* raw_dtype, NpyHeader& header) {
  std::ranges::replace(dict, '"', '\'');
  ABSL_ASSIGN_OR_RETURN(std::string_view descr, FindNpyField(dict, "descr"));
  if (!absl::ConsumePrefix(&descr, "'"))
    return MakeInputError("the array holds records; expected numbers or strings");
  ABSL_ASSIGN_OR_RETURN(const Dtype* dtype,
                        ParseNpyDescr(descr.substr(0, descr.find('\'')), raw_dtype, header));

  ABSL_ASSIGN_OR_RETURN(const std::string_view order, FindNpyField(dict, "fortran_order"));
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) {
    return MakeInputError("the header's fortran_order is neither True nor False");
  }

  ABSL_ASSIGN_OR_RETURN(const std::string_view rest, FindNpyField(dict, "shape"));
  std::string tuple(rest.substr(0, std::min(rest.find(')'), rest.size() - 1) + 1));
  std::erase(tuple, 'L');  // Python 2 wrote "(2L, 3L)".
  ABSL_ASSIGN_OR_RETURN(const Shape dims, ParseDims("the header's shape", tuple));
  ABSL_ASSIGN_OR_RETURN(header.type, ReadTensorType(MakeTensorHeader(*dtype, dims)));
  return CountElements(dims, header.item_bytes).status();
}

}  // namespace

absl::StatusOr<NpyHeader> ReadNpyHeader(InputFile& file, const Dtype* raw_dtype) {
  std::array<char, kNpyMagic.size() + 2> start{};
  ABSL_RETURN_IF_ERROR(file.ReadAt(0, std::as_writable_bytes(std::span(start))));
  if (!std::string_view(start.data(), start.size()).starts_with(kNpyMagic)) {
    return MakeInputError("not a .npy file: the magic string is missing");
  }
  const int version = static_cast<uint8_t>(start[kNpyMagic.size()]);
  if (version < 1 || version > 3)
    return MakeInputError(".npy format version ", version, " is unknown");

  uint32_t length = 0;
  const auto length_bytes =
      std::as_writable_bytes(std::span(&length, 1)).first(version == 1 ? 2 : 4);
  ABSL_RETURN_IF_ERROR(file.ReadAt(start.size(), length_bytes));
  if (length > kMaxNpyHeaderBytes) {
    return MakeInputError("the .npy header is longer than ", FormatBytes(kMaxNpyHeaderBytes));
  }
  const int64_t dict_offset = std::ssize(start) + std::ssize(length_bytes);
  std::string dict(length, '\0');
  ABSL_RETURN_IF_ERROR(file.ReadAt(dict_offset, std::as_writable_bytes(std::span(dict))));

  NpyHeader header{.data_offset = dict_offset + length};
  ABSL_RETURN_IF_ERROR(ParseNpyDict(std::move(dict), raw_dtype, header));
  return header;
}

absl::StatusOr<std::string> FormatNpyHeader(const TensorType& type, int64_t string_bytes) {
  const auto* known = std::ranges::find(kNpyDtypes, type.dtype->id, &NpyDtype::id);
  if (known == kNpyDtypes.end() && !type.dtype->is_string()) {
    return MakeInputError(".npy has no ", type.dtype->name, "; write .pb, .pbtxt or .json instead");
  }
  const std::string descr = type.dtype->is_string()
                                ? absl::StrCat("|S", string_bytes)
                                : absl::StrCat(type.dtype->size() == 1 ? "|" : "<", known->code);
  std::string dict =
      absl::StrCat("{'descr': '", descr, "', 'fortran_order': False, 'shape': (",
                   absl::StrJoin(type.shape, ", "), type.shape.size() == 1 ? "," : "", "), }");
  // Version 1 suffices for any rank. Its data starts at a multiple of 64 bytes.
  constexpr size_t kPreambleBytes = kNpyMagic.size() + 4;
  dict.append(63 - (kPreambleBytes + dict.size()) % 64, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(dict.size() & 0xff),
                                          static_cast<char>(dict.size() >> 8)};
  return absl::StrCat(kNpyMagic, version_and_length, dict);
}

}  // namespace tilecast::cli
