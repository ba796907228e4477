#include "cli/input_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/status/status_macros.h"
#include "core/codec/input_error.h"
#include "core/codec/message_file.h"
#include "core/tensor/buffer.h"

namespace tilecast::cli {

absl::Status MakeErrnoError(std::string_view action) {
  return MakeInputError(action, ": ", std::generic_category().message(errno));
}

absl::StatusOr<std::shared_ptr<InputFile>> InputFile::Open(const std::string& path) {
  FILE* file = path == "-" ? stdin : std::fopen(path.c_str(), "rb");
  if (file == nullptr) return MakeErrnoError("cannot open the file");
  return std::make_shared<InputFile>(file);
}

InputFile::InputFile(FILE* file) : file_(file, std::fclose) {
  if (struct stat info{}; fstat(fileno(file), &info) == 0 && S_ISREG(info.st_mode)) {
    start_ = ftello(file);
    size_ = info.st_size - start_;
  }
}

TensorSource::Access InputFile::access() const {
  return size_ ? TensorSource::Access::kRepeatable : TensorSource::Access::kOnce;
}

int InputFile::Peek() { return std::ungetc(std::fgetc(file_.get()), file_.get()); }

absl::Status InputFile::Seek(int64_t offset) {
  if (offset != position_ && fseeko(file_.get(), start_ + offset, SEEK_SET) != 0) {
    return MakeErrnoError("cannot seek in the file");
  }
  position_ = offset;
  return absl::OkStatus();
}

absl::Status InputFile::ReadAt(int64_t offset, std::span<std::byte> out) {
  ABSL_RETURN_IF_ERROR(Seek(offset));
  position_ += static_cast<int64_t>(std::fread(out.data(), 1, out.size(), file_.get()));
  if (position_ == offset + std::ssize(out)) return absl::OkStatus();
  if (std::ferror(file_.get()) != 0) return MakeErrnoError("cannot read the file");
  return MakeInputError("the file is truncated: it ends after ", position_, " bytes");
}

absl::StatusOr<std::string> InputFile::ReadFrom(int64_t offset) {
  ABSL_RETURN_IF_ERROR(Seek(offset));
  absl::StatusOr<std::string> bytes = ReadToEnd(file_.get());
  if (!bytes.ok()) return MakeInputError(bytes.status().message());
  position_ += std::ssize(*bytes);
  return bytes;
}

absl::StatusOr<std::shared_ptr<const std::byte>> InputFile::MapFrom(int64_t offset, int64_t bytes) {
  if (!size_) {
    FILE* temporary = std::tmpfile();
    if (temporary == nullptr) return MakeErrnoError("cannot create a temporary file");
    InputFile copy(temporary);
    const Buffer block(kChunkBytes);
    for (int64_t done = 0; done < bytes; done += kChunkBytes) {
      const auto n = static_cast<size_t>(std::min(kChunkBytes, bytes - done));
      ABSL_RETURN_IF_ERROR(ReadAt(offset + done, {block.data(), n}));
      if (std::fwrite(block.data(), 1, n, temporary) < n || std::fflush(temporary) != 0) {
        return MakeErrnoError("cannot copy the input to a temporary file");
      }
    }
    return copy.MapFrom(0, bytes);
  }
  const auto length = static_cast<size_t>(start_ + offset + bytes);
  void* map = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, fileno(file_.get()), 0);
  if (map == MAP_FAILED) return MakeErrnoError("cannot memory-map the file");
  return std::shared_ptr<const std::byte>(static_cast<const std::byte*>(map) + start_ + offset,
                                          [=](const std::byte*) { munmap(map, length); });
}

}  // namespace tilecast::cli
