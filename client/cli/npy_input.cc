#include "cli/npy_input.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "cli/npy_header.h"
#include "core/codec/input_error.h"

namespace tilecast::cli {
namespace {

template <size_t kSize>
void ReverseWords(std::span<std::byte> bytes) {
  for (size_t i = 0; i < bytes.size(); i += kSize) std::ranges::reverse(bytes.subspan(i, kSize));
}

void SwapByteOrder(std::span<std::byte> bytes, int64_t word_size) {
  if (word_size == 2) ReverseWords<2>(bytes);
  if (word_size == 4) ReverseWords<4>(bytes);
  if (word_size == 8) ReverseWords<8>(bytes);
}

absl::Status AppendUtf8(std::span<const std::byte> utf32, std::string& out) {
  for (size_t i = 0; i < utf32.size(); i += sizeof(wchar_t)) {
    wchar_t character = 0;
    std::memcpy(&character, &utf32[i], sizeof(wchar_t));
    const std::string encoded = absl::StrFormat("%lc", character);
    if (encoded.empty()) return MakeInputError("a string has an invalid Unicode code point");
    out += encoded;
  }
  return absl::OkStatus();
}

// A regular file's size was checked on opening. A pipe can be checked only after the array is read.
absl::Status CheckEndOfPipe(InputFile& file) {
  if (file.size() || file.Peek() == EOF) return absl::OkStatus();
  return MakeInputError("the file holds more than one array");
}

class NpyReader {
 public:
  NpyReader(std::shared_ptr<InputFile> file, NpyHeader header,
            std::shared_ptr<const std::byte> column_major)
      : file_(std::move(file)),
        header_(std::move(header)),
        column_major_(std::move(column_major)) {}

  // A TensorSource::Fill.
  absl::Status operator()(int64_t begin, int64_t count, std::byte* out) {
    if (!header_.type.dtype->is_string()) return ReadItems(begin, count, out);
    std::vector<std::byte> item(header_.item_bytes);
    strings_.assign(count, {});
    for (int64_t i = 0; i < count; ++i) {
      ABSL_RETURN_IF_ERROR(ReadItems(begin + i, 1, item.data()));
      std::string& string = strings_[i];
      if (header_.kind == 'U') {
        ABSL_RETURN_IF_ERROR(AppendUtf8(item, string));
      } else {
        string.assign(reinterpret_cast<const char*>(item.data()), item.size());
      }
      string.resize(string.find_last_not_of('\0') + 1);  // NumPy pads with NULs.
      string.shrink_to_fit();
    }
    std::ranges::copy(strings_, reinterpret_cast<std::string_view*>(out));
    return absl::OkStatus();
  }

 private:
  // In row-major order and little-endian, but otherwise as in the file.
  absl::Status ReadItems(int64_t begin, int64_t count, std::byte* out) {
    const std::span bytes(out, static_cast<size_t>(count * header_.item_bytes));
    if (column_major_) {
      GatherColumnMajor(begin, count, out);
    } else {
      ABSL_RETURN_IF_ERROR(file_->ReadAt(header_.data_offset + begin * header_.item_bytes, bytes));
      if (begin + count == header_.type.count) ABSL_RETURN_IF_ERROR(CheckEndOfPipe(*file_));
    }
    if (header_.big_endian && header_.kind != 'S') {
      const Element part = GetRealElement(header_.type.dtype->element);
      SwapByteOrder(bytes, header_.kind == 'U' ? 4 : GetElementSize(part));
    }
    return absl::OkStatus();
  }

  void GatherColumnMajor(int64_t begin, int64_t count, std::byte* out) const {
    const Shape& shape = header_.type.shape;
    Shape index = UnravelIndex(begin, shape);
    Shape strides = {header_.item_bytes};
    int64_t offset = 0;
    for (size_t d = 0; d < shape.size(); ++d) {
      offset += index[d] * strides[d];
      strides.push_back(strides[d] * shape[d]);
    }
    for (; count > 0; --count) {
      out = std::copy_n(column_major_.get() + offset, header_.item_bytes, out);
      for (size_t d = shape.size(); d-- > 0;) {
        offset += strides[d];
        if (++index[d] < shape[d]) break;
        index[d] = 0;
        offset -= strides[d + 1];
      }
    }
  }

  std::shared_ptr<InputFile> file_;
  NpyHeader header_;
  std::shared_ptr<const std::byte> column_major_;  // The data, if it is in Fortran order.
  std::vector<std::string> strings_;
};

}  // namespace

absl::StatusOr<TensorSource> OpenNpy(std::shared_ptr<InputFile> file, const Dtype* raw_dtype) {
  ABSL_ASSIGN_OR_RETURN(const NpyHeader header, ReadNpyHeader(*file, raw_dtype));
  const TensorType& type = header.type;
  const int64_t bytes = type.count * header.item_bytes;
  if (const std::optional<int64_t> size = file->size();
      size && *size - header.data_offset != bytes) {
    const int64_t found = *size - header.data_offset;
    return MakeInputError(
        found < bytes ? "the file is truncated" : "the file holds more than one array", ": ",
        type.dtype->name, " ", FormatDims(type.shape), " takes ", bytes,
        " bytes, but the data has ", found);
  }
  std::shared_ptr<const std::byte> column_major;
  if (header.fortran_order && type.shape.size() > 1 && bytes > 0) {
    ABSL_ASSIGN_OR_RETURN(column_major, file->MapFrom(header.data_offset, bytes));
  }
  if (column_major || bytes == 0) ABSL_RETURN_IF_ERROR(CheckEndOfPipe(*file));
  const TensorSource::Access access = file->access();
  return TensorSource(type, NpyReader(std::move(file), header, std::move(column_major)), access);
}

}  // namespace tilecast::cli
