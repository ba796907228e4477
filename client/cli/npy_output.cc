// Writes .npy files.

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "cli/encoder.h"
#include "cli/npy_header.h"
#include "core/codec/input_error.h"

namespace tilecast::cli {
namespace {

// The header states the width of the longest string, so all of them must be seen first.
class NpyStringEncoder : public Encoder {
 public:
  NpyStringEncoder(TensorType type, WriteCallback write)
      : type_(std::move(type)), write_(std::move(write)) {}

  void Add(const std::byte* data, int64_t count) override {
    for (const std::string_view string : AsStrings(data, count)) strings_.emplace_back(string);
  }

  absl::Status Finish() override {
    int64_t width = 1;
    for (const std::string& string : strings_) {
      if (string.ends_with('\0')) {
        return MakeInputError(".npy would drop the NUL that ends a string; write .pb instead");
      }
      width = std::max<int64_t>(width, std::ssize(string));
    }
    ABSL_ASSIGN_OR_RETURN(const std::string header, FormatNpyHeader(type_, width));
    write_(header);
    const std::string padding(width, '\0');
    for (const std::string& string : strings_) {
      write_(string);
      write_(std::string_view(padding).substr(string.size()));
    }
    return absl::OkStatus();
  }

 private:
  TensorType type_;
  WriteCallback write_;
  std::vector<std::string> strings_;
};

}  // namespace

EncoderResult MakeNpyEncoder(const TensorType& type, WriteCallback write) {
  if (type.dtype->is_string()) return std::make_unique<NpyStringEncoder>(type, std::move(write));
  ABSL_ASSIGN_OR_RETURN(const std::string header, FormatNpyHeader(type));
  write(header);
  return std::make_unique<RawEncoder>(*type.dtype, std::move(write));
}

}  // namespace tilecast::cli
