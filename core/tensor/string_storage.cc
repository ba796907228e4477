#include "core/tensor/string_storage.h"

#include <algorithm>
#include <cstdint>

namespace tilecast {

Buffer CopyStringBytes(std::span<std::string_view> strings) {
  int64_t size = 0;
  for (const std::string_view string : strings) size += std::ssize(string);
  Buffer bytes(size);
  char* next = reinterpret_cast<char*>(bytes.data());
  for (std::string_view& string : strings) {
    std::ranges::copy(string, next);
    string = {next, string.size()};
    next += string.size();
  }
  return bytes;
}

}  // namespace tilecast
