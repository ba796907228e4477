// The header of NumPy's .npy format.

#ifndef TILECAST_CLI_NPY_HEADER_H_
#define TILECAST_CLI_NPY_HEADER_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "cli/input_file.h"
#include "core/codec/tensor_proto_reader.h"

namespace tilecast::cli {

inline constexpr int kFirstNpyByte = 0x93;

struct NpyHeader {
  TensorType type;
  char kind = 0;           // NumPy's letter: 'f' for floats, 'S' for bytes, 'U' for UTF-32.
  int64_t item_bytes = 0;  // Of one element in the file.
  bool big_endian = false;
  bool fortran_order = false;
  int64_t data_offset = 0;
};

// Reads format versions 1 to 3. NumPy saves bfloat16 and float8 as void elements, which are read as
// `raw_dtype` if that is not null.
absl::StatusOr<NpyHeader> ReadNpyHeader(InputFile& file, const Dtype* raw_dtype);

// Fails if .npy cannot represent the dtype. Strings are `string_bytes` wide.
absl::StatusOr<std::string> FormatNpyHeader(const TensorType& type, int64_t string_bytes = 0);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_NPY_HEADER_H_
