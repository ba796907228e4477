// Seeded choices for property tests.

#ifndef TILECAST_TESTS_SUPPORT_RANDOM_H_
#define TILECAST_TESTS_SUPPORT_RANDOM_H_

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>

namespace tilecast::test {

// The same seed gives the same choices with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  int64_t Between(int64_t lowest, int64_t highest) {
    return lowest + static_cast<int64_t>(Bits() % static_cast<uint64_t>(highest - lowest + 1));
  }
  bool OneIn(int64_t n) { return Between(1, n) == 1; }

  template <class Range>
  const auto& From(const Range& choices) {
    return *std::next(std::begin(choices), Between(0, std::ssize(choices) - 1));
  }
  int64_t Of(std::initializer_list<int64_t> choices) { return From(choices); }

  std::string Bytes(int64_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(Bits());
    return bytes;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_RANDOM_H_
