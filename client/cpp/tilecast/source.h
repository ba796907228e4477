// The input of a call.

#ifndef TILECAST_SOURCE_H_
#define TILECAST_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "absl/status/statusor.h"
#include "tilecast/tensor.h"

namespace tilecast {

// A tensor in memory, or one that is produced chunk by chunk and so can have any size.
class TensorSource {
 public:
  // Puts elements [begin, begin + count) at `out`. It runs on the thread that made the call, and
  // its error ends the call. The bytes of strings must stay valid until it runs again.
  using Fill = std::function<absl::Status(int64_t begin, int64_t count, std::byte* out)>;

  enum class Access : uint8_t {
    kOnce,        // Each element is read once, in order, as a pipe requires.
    kRepeatable,  // A replayed call may read elements again.
  };

  // Large tensors are sent without a copy.
  // NOLINTNEXTLINE(*-explicit-constructor): any tensor is a source.
  TensorSource(const TensorView& tensor);

  TensorSource(TensorType type, Fill fill, Access access = Access::kOnce)
      : type_(std::move(type)), fill_(std::move(fill)), access_(access) {}

  // Takes ownership of a TensorProto in any encoding.
  static absl::StatusOr<TensorSource> FromProto(tensorflow::TensorProto proto);

  const TensorType& type() const { return type_; }
  Access access() const { return access_; }

  // The elements, or null if they are not in memory or need the normalization of Read.
  const std::byte* data() const { return data_; }

  // As Fill, for either kind of source. Any nonzero bool byte is read as 1.
  absl::Status Read(int64_t begin, int64_t count, std::byte* out) const;

 private:
  TensorType type_;
  const std::byte* data_ = nullptr;
  Fill fill_;
  Access access_ = Access::kRepeatable;
};

}  // namespace tilecast

#endif  // TILECAST_SOURCE_H_
