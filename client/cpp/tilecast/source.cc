#include "tilecast/source.h"

#include <algorithm>
#include <memory>

#include "absl/status/status_macros.h"
#include "tilecast/internal/canonical_bytes.h"

namespace tilecast {

TensorSource::TensorSource(const TensorView& tensor) : type_(tensor.type()) {
  if (client_internal::IsCanonical(tensor.dtype().element, tensor.bytes())) {
    data_ = tensor.bytes().data();
    return;
  }
  fill_ = [bytes = tensor.bytes()](int64_t begin, int64_t count, std::byte* out) {
    std::ranges::copy(bytes.subspan(begin, count), out);  // Such elements have one byte each.
    return absl::OkStatus();
  };
}

absl::StatusOr<TensorSource> TensorSource::FromProto(tensorflow::TensorProto proto) {
  const auto owned = std::make_shared<const tensorflow::TensorProto>(std::move(proto));
  ABSL_ASSIGN_OR_RETURN(TensorProtoReader opened, TensorProtoReader::Open(*owned));
  const auto reader = std::make_shared<const TensorProtoReader>(std::move(opened));
  const auto fill = [owned, reader](int64_t begin, int64_t count, std::byte* out) {
    return reader->CopyTo(begin, count, out);
  };
  return TensorSource(reader->type(), fill, Access::kRepeatable);
}

absl::Status TensorSource::Read(int64_t begin, int64_t count, std::byte* out) const {
  if (count == 0) return absl::OkStatus();
  const int64_t byte_count = count * type_.dtype->size();
  if (fill_) {
    ABSL_RETURN_IF_ERROR(fill_(begin, count, out));
    client_internal::Canonicalize(type_.dtype->element, {out, out + byte_count});
  } else {
    std::copy_n(data_ + begin * type_.dtype->size(), byte_count, out);
  }
  return absl::OkStatus();
}

}  // namespace tilecast
