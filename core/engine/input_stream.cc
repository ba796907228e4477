#include "core/engine/input_stream.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace tilecast {
namespace {

absl::Status AnnotateChunk(int64_t position, const absl::Status& status) {
  if (status.ok()) return status;
  return AnnotateStatus(absl::StrCat("the chunk at element ", position), status);
}

}  // namespace

InputStream::InputStream(const TensorType& type, const TensorReader* whole)
    : dtype_(type.dtype), count_(type.count), is_whole_(whole != nullptr), is_closed_(is_whole_) {
  if (whole != nullptr) SetReader(*whole);
}

absl::Status InputStream::AddChunk(const TensorReader& chunk) {
  const TensorType& type = chunk.type();
  const auto refuse = [&](const auto&... cause) {
    return AnnotateNextChunk(absl::InvalidArgumentError(absl::StrCat(cause...)));
  };
  if (type.dtype != dtype_) {
    return refuse("its dtype is ", type.dtype->name, ", but the header's is ", dtype_->name);
  }
  if (type.shape.size() != 1) return refuse("its shape ", FormatDims(type.shape), " is not 1-D");
  if (chunk.stored_count() != type.count) {
    return refuse("it has ", FormatCount(chunk.stored_count(), "value"), ", but its shape has ",
                  type.count);
  }
  if (type.count > count_ - end_) {
    return refuse("with ", FormatCount(type.count, "element"), " it exceeds the ", count_,
                  " that the header's shape has");
  }
  SetReader(chunk);
  return absl::OkStatus();
}

absl::Status InputStream::Close() {
  is_closed_ = true;
  if (end_ == count_) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("the upload ended after ", end_, " of the ",
                                                 count_, " elements that its shape has"));
}

absl::Status InputStream::Read(int64_t begin, int64_t count, TensorReader::Visitor visit) {
  if (begin <= decoded_end_) decoded_end_ = std::max(decoded_end_, begin + count);
  const absl::Status status = reader_->Read(begin - begin_, count, visit);
  return is_whole_ ? status : AnnotateChunk(begin_, status);
}

absl::Status InputStream::AnnotateNextChunk(const absl::Status& status) const {
  return AnnotateChunk(end_, status);
}

void InputStream::SetReader(const TensorReader& reader) {
  reader_ = &reader;
  begin_ = end_;
  end_ += reader.type().count;
  if (reader.data() != nullptr && decoded_end_ == begin_) decoded_end_ = end_;
  if (!dtype_->is_string()) return;

  int64_t last_length = 0;
  string_sizes_.in_latest_chunk = 0;
  const auto measure = [&](const std::byte* data, int64_t count) {
    for (const std::string_view string : AsStrings(data, count)) {
      last_length = std::ssize(string);
      string_sizes_.in_latest_chunk += last_length;
      string_sizes_.longest = std::max(string_sizes_.longest, last_length);
    }
  };
  reader.Read(0, reader.stored_count(), measure).IgnoreError();  // Any bytes are a valid string.
  const auto fill_count = static_cast<double>(reader.type().count - reader.stored_count());
  string_sizes_.total += static_cast<double>(string_sizes_.in_latest_chunk) +
                         fill_count * static_cast<double>(last_length);
}

}  // namespace tilecast
