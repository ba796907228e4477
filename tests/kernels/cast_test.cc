#include "core/kernels/cast.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor/number.h"
#include "gtest/gtest.h"
#include "tests/kernels/samples.h"
#include "tests/support/model.h"
#include "tests/support/random.h"

namespace tilecast::test {
namespace {

// Checks one rule on the first target against the model, and on every other against the first.
class CastCheck {
 public:
  CastCheck(const CastRule& rule, const std::string& input) : rule_(rule), input_(input) {}

  void Run() {
    const Caster caster(rule_);
    std::string output(count() * GetElementSize(rule_.to), '\0');
    const int64_t refused = caster.Run(AsBytes(input_), count(), AsWritableBytes(output));
    if (first_output_.empty()) {
      first_output_ = output;
      CompareWithModel();
    }
    EXPECT_EQ(refused, std::ranges::count(refused_, true));
    EXPECT_TRUE(output == first_output_) << "the targets differ";
    EXPECT_TRUE(refused == 0 || caster.can_refuse());
    CheckUnalignedRanges(caster);
    CheckWithNeighbour(caster, 0);
    if (!IsFloat(rule_.to)) return;
    if (IsFloat(rule_.from)) CheckWithNeighbour(caster, GetElementInfo(rule_.from).format.nan());
    if (IsIntegerOrBool(rule_.from) && GetElementSize(rule_.from) == 8 &&
        GetMaxValue(rule_.to) > 0x1p40) {
      CheckWithNeighbour(caster, uint64_t{1} << 40);
    }
  }

 private:
  int64_t count() const { return std::ssize(input_) / GetElementSize(rule_.from); }

  void CompareWithModel() {
    refused_.resize(count());
    for (int64_t i = 0; i < count(); ++i) {
      const model::Value value =
          model::DecodeValue(rule_.from, &input_[i * GetElementSize(rule_.from)]);
      const char* result = &first_output_[i * GetElementSize(rule_.to)];
      const std::optional<model::Value> expected = model::Cast(rule_, value);
      refused_[i] = !expected;
      if (!expected) continue;
      const model::Value actual = model::DecodeValue(rule_.to, result);
      ASSERT_TRUE(model::IsSameValue(actual, *expected))
          << std::hexfloat << value << " gave " << actual << ", not " << *expected;
      if (const int bits = GetElementInfo(rule_.to).integer_bits; bits > 0 && bits < 8) {
        ASSERT_EQ(*result >> bits, 0) << "unused bits are set for " << value;
      }
    }
  }

  // Odd lengths at odd addresses give the same bytes, and touch none beside them.
  void CheckUnalignedRanges(const Caster& caster) const {
    Random random(7);
    for (int piece = 0; piece < 12; ++piece) {
      const int64_t begin = random.Between(0, count() - 1);
      const int64_t n = std::min(count() - begin, random.Of({0, 1, 3, 63, 65, 577, 5000}));
      const std::string in =
          "<" + input_.substr(begin * GetElementSize(rule_.from), n * GetElementSize(rule_.from));
      std::string out(n * GetElementSize(rule_.to) + 2, '#');
      ASSERT_EQ(caster.Run(AsBytes(in) + 1, n, AsWritableBytes(out) + 1),
                std::count(refused_.begin() + begin, refused_.begin() + begin + n, true));
      ASSERT_EQ(out,
                "#" + first_output_.substr(begin * GetElementSize(rule_.to), out.size() - 2) + "#");
    }
  }

  // A value's neighbours choose its chain of loops, so here each has zeros and one of these bits.
  void CheckWithNeighbour(const Caster& caster, uint64_t neighbour) const {
    const int64_t in_size = GetElementSize(rule_.from);
    const int64_t out_size = GetElementSize(rule_.to);
    std::string in(kLoopStride * in_size, '\0');
    std::string out(kLoopStride * out_size, '\0');
    for (int64_t i = 0; i < count(); ++i) {
      const int64_t lane = i % kLoopStride;
      const int64_t next = (lane + 1) % kLoopStride;
      std::copy_n(&input_[i * in_size], in_size, &in[lane * in_size]);
      std::memcpy(&in[next * in_size], &neighbour, std::min<size_t>(in_size, sizeof neighbour));
      const bool refused = caster.Run(AsBytes(in), kLoopStride, AsWritableBytes(out)) == 1;
      for (const int64_t each : {lane, next}) std::fill_n(&in[each * in_size], in_size, '\0');
      if (refused != refused_[i] ||
          out.compare(lane * out_size, out_size, first_output_, i * out_size, out_size) != 0) {
        FAIL() << std::hexfloat << model::DecodeValue(rule_.from, &input_[i * in_size])
               << " differs beside the bits " << std::hex << neighbour;
      }
    }
  }

  const CastRule rule_;
  const std::string& input_;
  std::string first_output_;
  std::vector<bool> refused_;
};

using CastFrom = testing::TestWithParam<Element>;

TEST_P(CastFrom, MatchesTheModelForEveryTargetAndMode) {
  const std::string input = MakeSampleValues(GetParam());
  for (const Element to : ListNumericElements()) {
    for (const Overflow overflow : {Overflow::kRefuse, Overflow::kSaturate, Overflow::kWrap}) {
      for (const bool truncate : {false, true}) {
        SCOPED_TRACE(testing::Message() << "to element " << static_cast<int>(to) << ", overflow "
                                        << static_cast<int>(overflow) << ", truncate " << truncate);
        CastCheck check({GetParam(), to, truncate, overflow}, input);
        RunOnEveryTarget([&] { check.Run(); });
        if (HasFailure()) return;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Element, CastFrom, testing::ValuesIn(ListNumericElements()),
                         [](const auto& test) { return std::to_string(test.index); });

// The values that docs/semantics.md gives, which are independent of the model.
TEST(Cast, GivesTheDocumentedBits) {
  struct Case {
    Element from;
    uint64_t in;
    Element to;
    bool truncate;
    uint64_t out;
  };
  using enum Element;
  for (const auto& [from, in, to, truncate, out] : std::vector<Case>{
           {kDouble, 0x3ff0020000001000, kHalf, false, 0x3c01},
           {kDouble, 0x3ff0100000001000, kBfloat16, false, 0x3f81},
           {kInt32, 0x01010001, kBfloat16, false, 0x4b81},
           {kFloat, 0x00400000, kDouble, false, 0x3800000000000000},
           {kFloat, 0x00400000, kBool, false, 1},
           {kFloat, 0x33e00000, kHalf, true, 0x0001},
           {kDouble, 0x4008000000000000, kComplex64, true, 0x40400000},
           {kComplex64, 0x3f80000000000000, kBool, false, 1},
           {kInt32, 300, kInt8, false, 44},
           {kInt32, 65519, kHalf, false, 0x7bff},
           {kInt32, 65520, kHalf, false, 0x7c00},
           {kFloat, 0x43e80000, kE4m3fn, false, 0x7e},
           {kFloat, 0x43e88000, kE4m3fn, false, 0x7f},
           {kFloat, 0x477fff00, kHalf, true, 0x7bff},
           {kFloat, 0x47800000, kHalf, true, 0x7c00},
           {kFloat, 0x3c23d70a, kBfloat16, false, 0x3c24},
           {kFloat, 0x3c23d70a, kBfloat16, true, 0x3c23},
       }) {
    uint64_t result = 0;
    Caster::For({from, to, truncate, Overflow::kWrap})
        .Run(reinterpret_cast<const std::byte*>(&in), 1, reinterpret_cast<std::byte*>(&result));
    EXPECT_EQ(result, out) << std::hex << in;
  }
}

}  // namespace
}  // namespace tilecast::test
