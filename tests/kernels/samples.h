// What the kernel tests share: boundary values, and every instruction set.

#ifndef TILECAST_TESTS_KERNELS_SAMPLES_H_
#define TILECAST_TESTS_KERNELS_SAMPLES_H_

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "core/tensor/element.h"

namespace tilecast::test {

std::vector<Element> ListNumericElements();

// Every value of an element of up to 16 bits. For a wider one: each power of two and each tie of a
// narrower float around it, with their neighbours, and random bits.
std::string MakeSampleValues(Element element);

// Runs `test` on each Highway target that was built and that this CPU has.
void RunOnEveryTarget(const std::function<void()>& test);

inline const std::byte* AsBytes(const std::string& bytes) {
  return reinterpret_cast<const std::byte*>(bytes.data());
}
inline std::byte* AsWritableBytes(std::string& bytes) {
  return reinterpret_cast<std::byte*>(bytes.data());
}

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_KERNELS_SAMPLES_H_
