#include "tests/kernels/samples.h"

#include <cstdint>

#include "gtest/gtest.h"
#include "hwy/highway.h"
#include "hwy/targets.h"
#include "tests/support/random.h"

namespace tilecast::test {
namespace {

// Fractions of `width` bits at which rounding to each narrower mantissa changes, at both ends of a
// binade. The low precisions also give the ties of subnormal results.
std::vector<uint64_t> ListBoundaryFractions(int width) {
  std::vector<uint64_t> fractions = {0};
  const uint64_t one = uint64_t{1} << width;
  for (const int precision : {0, 1, 2, 3, 5, 7, 10, 15, 23, 31, 52}) {
    if (precision >= width) break;
    const uint64_t half_step = one >> (precision + 1);
    for (const uint64_t fraction :
         {half_step, 3 * half_step, one - half_step, one - 3 * half_step}) {
      fractions.push_back(fraction % one);
    }
  }
  return fractions;
}

std::vector<uint64_t> ListBoundaryFloats(const FloatFormat& format) {
  std::vector<uint64_t> codes;
  const int top = 2 * format.bias + 1;
  for (int field = 0; field <= top; ++field) {
    const int exponent = field - format.bias;
    const bool is_boundary = field < 2 || field > top - 2 || (exponent > -28 && exponent < 66) ||
                             (std::abs(exponent) > 124 && std::abs(exponent) < 153);
    if (!is_boundary) continue;
    for (const uint64_t fraction : ListBoundaryFractions(format.mantissa_bits)) {
      codes.push_back((static_cast<uint64_t>(field) << format.mantissa_bits) | fraction);
    }
  }
  return codes;
}

std::vector<uint64_t> ListBoundaryIntegers(int bits) {
  std::vector<uint64_t> codes;
  for (int power = 0; power < bits; ++power) {
    for (const uint64_t fraction : ListBoundaryFractions(power))
      codes.push_back((uint64_t{1} << power) | fraction);
  }
  return codes;
}

std::vector<uint64_t> ListSampleCodes(Element element) {
  const ElementInfo& info = GetElementInfo(element);
  const int bits = IsFloat(element) ? info.format.bits : info.integer_bits;
  std::vector<uint64_t> codes;
  if (bits <= 16) {
    for (uint64_t code = 0; code < uint64_t{1} << bits; ++code) codes.push_back(code);
    return codes;
  }
  const auto add_around = [&](uint64_t code) {
    for (const uint64_t near : {code - 1, code, code + 1}) {
      codes.push_back(near);
      codes.push_back(IsFloat(element) ? near ^ info.format.sign_bit() : 0 - near);
    }
  };
  for (const uint64_t code :
       IsFloat(element) ? ListBoundaryFloats(info.format) : ListBoundaryIntegers(bits))
    add_around(code);
  Random random(bits);
  for (int i = 0; i < 3000; ++i) codes.push_back(random.Bits());
  return codes;
}

}  // namespace

std::vector<Element> ListNumericElements() {
  std::vector<Element> elements(kNumericElements);
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = static_cast<Element>(i);
  return elements;
}

std::string MakeSampleValues(Element element) {
  const Element part = GetRealElement(element);
  const std::vector<uint64_t> codes = ListSampleCodes(part);
  Random random(1);
  std::string bytes;
  const auto append = [&](uint64_t code) {
    bytes.append(reinterpret_cast<const char*>(&code), GetElementInfo(part).size);
  };
  for (const uint64_t code : codes) {
    append(code);
    if (IsComplex(element)) append(random.OneIn(3) ? 0 : random.From(codes));
  }
  return bytes;
}

void RunOnEveryTarget(const std::function<void()>& test) {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  ASSERT_FALSE(targets.empty());
  for (const int64_t target : targets) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace tilecast::test
