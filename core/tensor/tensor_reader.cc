#include "core/tensor/tensor_reader.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "core/tensor/buffer.h"

namespace tilecast {

absl::Status TensorReader::CopyTo(int64_t begin, int64_t count, std::byte* out) const {
  return Read(begin, count, [&](const std::byte* data, int64_t run_count) {
    out = std::copy_n(data, run_count * type_.dtype->size(), out);
  });
}

absl::StatusOr<absl::Cord> TensorReader::ToCord() const {
  Buffer copy(type_.bytes());
  ABSL_RETURN_IF_ERROR(CopyTo(0, type_.count, copy.data()));
  return std::move(copy).ToCord(type_.bytes());
}

absl::Status ArrayReader::Read(int64_t begin, int64_t count, Visitor visit) const {
  if (count > 0) visit(data_ + begin * type().dtype->size(), count);
  return absl::OkStatus();
}

}  // namespace tilecast
