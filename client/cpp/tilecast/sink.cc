#include "tilecast/sink.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/tensor/string_storage.h"

namespace tilecast {
namespace {

// A large result then takes one page fault per 2 MiB instead of one per 4 KiB.
void PreferHugePages(void* data, size_t size) {
  constexpr size_t kMinHugePageBytes = size_t{4} << 20;
  if (size < kMinHugePageBytes) return;
  const auto page = static_cast<size_t>(getpagesize());
  if (std::align(page, page, data, size) != nullptr) madvise(data, size, MADV_HUGEPAGE);
}

}  // namespace

absl::Status TensorBuilder::Start(const TensorType& type) {
  type_ = type;
  string_bytes_.clear();
  elements_ = Buffer();
  try {
    elements_ = Buffer(type.bytes());
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a tensor of ", FormatBytes(type.bytes()), " does not fit in memory"));
  }
  PreferHugePages(elements_.data(), static_cast<size_t>(type.bytes()));
  return absl::OkStatus();
}

absl::Status TensorBuilder::Write(int64_t offset, const TensorReader& chunk) {
  const int64_t count = chunk.type().count;
  std::byte* out = elements_.data() + offset * type_.dtype->size();
  ABSL_RETURN_IF_ERROR(chunk.CopyTo(0, count, out));
  if (type_.dtype->is_string()) {
    string_bytes_.push_back(
        CopyStringBytes({reinterpret_cast<std::string_view*>(out), static_cast<size_t>(count)}));
  }
  return absl::OkStatus();
}

Tensor TensorBuilder::Take() {
  return {std::move(type_), std::move(elements_), std::move(string_bytes_)};
}

absl::Status MemorySink::Start(const TensorType& type) {
  if (type.dtype->is_string()) {
    return absl::InvalidArgumentError("a MemorySink cannot hold strings; use a TensorBuilder");
  }
  if (type.bytes() <= std::ssize(memory_)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the result has ", type.bytes(), " bytes, but its memory has only ", memory_.size()));
}

absl::Status MemorySink::Write(int64_t offset, const TensorReader& chunk) {
  return chunk.CopyTo(0, chunk.type().count, memory_.data() + offset * chunk.type().dtype->size());
}

}  // namespace tilecast
