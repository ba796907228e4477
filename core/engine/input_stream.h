// The input of an execution: one whole tensor, or a sequence of chunks.

#ifndef TILECAST_CORE_ENGINE_INPUT_STREAM_H_
#define TILECAST_CORE_ENGINE_INPUT_STREAM_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "core/tensor/tensor_reader.h"

namespace tilecast {

// Borrows the whole tensor or the latest chunk. Positions are those of the whole input.
class InputStream {
 public:
  // With `whole`, any range can be read any number of times. Without it, the input comes by
  // AddChunk, and only the latest chunk can be read.
  InputStream(const TensorType& type, const TensorReader* whole);

  // INVALID_ARGUMENT unless `chunk` is 1-D, has the input's dtype, stores all of its values, and
  // fits the rest of the input.
  absl::Status AddChunk(const TensorReader& chunk);

  // INVALID_ARGUMENT if elements are missing.
  absl::Status Close();

  bool is_whole() const { return is_whole_; }
  bool is_closed() const { return is_closed_; }
  int64_t end() const { return end_; }  // Of what has arrived.

  // The whole input as one array, or null.
  const std::byte* data() const { return is_whole_ ? reader_->data() : nullptr; }

  absl::Status Read(int64_t begin, int64_t count, TensorReader::Visitor visit);

  // The elements before this position are known to be valid values of their dtype.
  int64_t decoded_end() const { return decoded_end_; }

  // The lengths of the strings that have arrived, which no shape gives. All 0 for numbers.
  struct StringSizes {
    double total = 0;  // Of a tensor filled by one value, this can overflow any integer.
    int64_t longest = 0;
    int64_t in_latest_chunk = 0;
  };
  const StringSizes& string_sizes() const { return string_sizes_; }

  // Prefixes an error with the position of the chunk that starts at end().
  absl::Status AnnotateNextChunk(const absl::Status& status) const;

 private:
  void SetReader(const TensorReader& reader);

  const Dtype* dtype_;
  int64_t count_;
  bool is_whole_;
  bool is_closed_;
  const TensorReader* reader_ = nullptr;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  int64_t decoded_end_ = 0;
  StringSizes string_sizes_;
};

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_INPUT_STREAM_H_
