// Incremental encoders of the output formats.

#ifndef TILECAST_CLI_ENCODER_H_
#define TILECAST_CLI_ENCODER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/codec/tensor_proto_reader.h"

namespace tilecast::cli {

class Encoder {
 public:
  virtual ~Encoder() = default;

  // Encodes the next `count` row-major elements, in the layout that TensorReader gives.
  virtual void Add(const std::byte* data, int64_t count) = 0;

  // Called once, after the last Add.
  virtual absl::Status Finish() = 0;
};

using WriteCallback = std::function<void(std::string_view bytes)>;
using EncoderResult = absl::StatusOr<std::unique_ptr<Encoder>>;

// Fails if the format cannot represent `type`.
using EncoderFactory = EncoderResult (*)(const TensorType& type, WriteCallback write);

EncoderResult MakeNpyEncoder(const TensorType& type, WriteCallback write);
EncoderResult MakeBinaryProtoEncoder(const TensorType& type, WriteCallback write);
EncoderResult MakeTextProtoEncoder(const TensorType& type, WriteCallback write);
EncoderResult MakeJsonProtoEncoder(const TensorType& type, WriteCallback write);

// NumPy's print format, with no final newline. A large tensor is summarized.
EncoderResult MakePrintEncoder(const TensorType& type, WriteCallback write);

// Nested JSON lists with every value.
EncoderResult MakeJsonListEncoder(const TensorType& type, WriteCallback write);

inline std::string_view AsChars(const std::byte* data, int64_t size) {
  return {reinterpret_cast<const char*>(data), static_cast<size_t>(size)};
}

// Writes the raw bytes of numbers: the payload of the binary formats.
class RawEncoder : public Encoder {
 public:
  RawEncoder(const Dtype& dtype, WriteCallback write)
      : size_(dtype.size()), write_(std::move(write)) {}

  void Add(const std::byte* data, int64_t count) override { write_(AsChars(data, count * size_)); }
  absl::Status Finish() override { return absl::OkStatus(); }

 private:
  int64_t size_;
  WriteCallback write_;
};

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_ENCODER_H_
