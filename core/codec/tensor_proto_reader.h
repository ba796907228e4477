// Reads a TensorProto in any encoding as plain elements.

#ifndef TILECAST_CORE_CODEC_TENSOR_PROTO_READER_H_
#define TILECAST_CORE_CODEC_TENSOR_PROTO_READER_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "core/codec/string_content.h"
#include "core/tensor/tensor_reader.h"
#include "tensorflow/core/framework/tensor.pb.h"

namespace tilecast {

// Reads the dtype and shape, and ignores the values.
absl::StatusOr<TensorType> ReadTensorType(const tensorflow::TensorProto& tensor);

// The inverse of ReadTensorType: a proto with a dtype and a shape, but no values.
tensorflow::TensorProto MakeTensorHeader(const Dtype& dtype, Dims shape);

// Whether any of the tensor's value fields is set.
bool HasValues(const tensorflow::TensorProto& tensor);

// Decodes ranges on demand, so that a tensor filled by one value is never expanded. Borrows the
// proto, which must outlive it. Thread-safe.
class TensorProtoReader final : public TensorReader {
 public:
  // Checks the dtype, the shape and the number of values.
  static absl::StatusOr<TensorProtoReader> Open(const tensorflow::TensorProto& tensor);

  absl::Status Read(int64_t begin, int64_t count, Visitor visit) const override;
  int64_t stored_count() const override { return stored_count_; }

 private:
  TensorProtoReader(const tensorflow::TensorProto& tensor, TensorType type);

  absl::Status CountValues();
  absl::Status ReadStored(int64_t begin, int64_t count, Visitor visit) const;
  absl::Status ReadContent(int64_t begin, int64_t count, Visitor visit) const;
  void ReadStrings(int64_t begin, int64_t count, Visitor visit) const;
  absl::Status ReadWidened(const int32_t* values, int64_t begin, int64_t count,
                           Visitor visit) const;

  const tensorflow::TensorProto* tensor_;
  int64_t stored_count_ = 0;
  std::optional<StringContent> string_content_;
};

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_TENSOR_PROTO_READER_H_
