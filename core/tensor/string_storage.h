// Ownership of the bytes that string elements refer to.

#ifndef TILECAST_CORE_TENSOR_STRING_STORAGE_H_
#define TILECAST_CORE_TENSOR_STRING_STORAGE_H_

#include <span>
#include <string_view>

#include "core/tensor/buffer.h"

namespace tilecast {

// Points `strings` at a copy of their bytes, and returns that copy.
Buffer CopyStringBytes(std::span<std::string_view> strings);

}  // namespace tilecast

#endif  // TILECAST_CORE_TENSOR_STRING_STORAGE_H_
