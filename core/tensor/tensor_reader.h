// Read access to a tensor's elements, whatever holds them.

#ifndef TILECAST_CORE_TENSOR_TENSOR_READER_H_
#define TILECAST_CORE_TENSOR_TENSOR_READER_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "core/tensor/tensor_type.h"

namespace tilecast {

// Gives any row-major range of a tensor's elements, in the layout of its Element.
class TensorReader {
 public:
  // Receives `count` elements at `data`, which is valid only during the call and is aligned only
  // for strings. The bytes that strings refer to live as long as the reader.
  using Visitor = absl::FunctionRef<void(const std::byte* data, int64_t count)>;

  virtual ~TensorReader() = default;

  const TensorType& type() const { return type_; }

  // Visits elements [begin, begin + count) as consecutive runs. Stops with INVALID_ARGUMENT before
  // a run with a value that the dtype cannot hold, such as a bool of 2.
  // REQUIRES: the range is within the tensor.
  virtual absl::Status Read(int64_t begin, int64_t count, Visitor visit) const = 0;

  // Read, into `out`.
  absl::Status CopyTo(int64_t begin, int64_t count, std::byte* out) const;

  // The number of leading elements that are stored. Each later element equals the last of these.
  virtual int64_t stored_count() const { return type_.count; }

  // All elements as one array of valid values, or null if they need decoding.
  virtual const std::byte* data() const { return nullptr; }

  // All elements, in memory that outlives the reader. Shared with it where possible.
  // REQUIRES: the elements are numbers.
  virtual absl::StatusOr<absl::Cord> ToCord() const;

 protected:
  explicit TensorReader(TensorType type) : type_(std::move(type)) {}
  TensorReader(const TensorReader&) = default;
  TensorReader(TensorReader&&) = default;
  TensorReader& operator=(const TensorReader&) = default;
  TensorReader& operator=(TensorReader&&) noexcept = default;

 private:
  TensorType type_;
};

// Borrows an array of `type.count` valid elements.
class ArrayReader : public TensorReader {
 public:
  ArrayReader(TensorType type, const std::byte* data)
      : TensorReader(std::move(type)), data_(data) {}

  absl::Status Read(int64_t begin, int64_t count, Visitor visit) const final;
  const std::byte* data() const final { return data_; }

 private:
  const std::byte* data_;
};

}  // namespace tilecast

#endif  // TILECAST_CORE_TENSOR_TENSOR_READER_H_
