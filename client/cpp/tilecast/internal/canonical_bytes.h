// Normalizes the elements that have unused bits. Any nonzero byte is a true bool, as in NumPy, but
// the server accepts only 1. The high bits of a 4-bit integer are ignored.

#ifndef TILECAST_INTERNAL_CANONICAL_BYTES_H_
#define TILECAST_INTERNAL_CANONICAL_BYTES_H_

#include <algorithm>
#include <cstddef>
#include <span>

#include "core/tensor/element.h"

namespace tilecast::client_internal {

// Scans `bytes` only for bools and 4-bit integers.
inline bool IsCanonical(Element element, std::span<const std::byte> bytes) {
  const int bit_count = GetElementInfo(element).integer_bits;
  if (bit_count == 0 || bit_count >= 8) return true;
  std::byte used_bits{0};
  for (const std::byte byte : bytes) used_bits |= byte;
  return used_bits >> bit_count == std::byte{0};
}

inline void Canonicalize(Element element, std::span<std::byte> bytes) {
  if (element == Element::kBool) {
    for (std::byte& byte : bytes) byte = std::min(byte, std::byte{1});
  } else if (GetElementInfo(element).integer_bits == 4) {
    for (std::byte& byte : bytes) byte &= std::byte{0x0f};
  }
}

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_CANONICAL_BYTES_H_
