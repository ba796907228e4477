// Single elements as numbers and as text: for bounds, limits and messages, not for bulk data.

#ifndef TILECAST_CORE_TENSOR_NUMBER_H_
#define TILECAST_CORE_TENSOR_NUMBER_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "core/tensor/element.h"

namespace tilecast {

// Holds every value of every real element exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

// Unless stated otherwise, each function takes a real element: not complex, not a string.

// The finite range.
Number GetMinValue(Element element);
Number GetMaxValue(Element element);

// The value of the element whose bits are `code`.
Number Decode(Element element, uint64_t code);

// The bits that hold `value`, rounded to the nearest for a float. nullopt if that is outside the
// element's range, or if `value` has a fraction and the element is an integer.
std::optional<uint64_t> Encode(Element element, Number value);

// The magnitude code of the largest float that is at most `magnitude`, which is not negative.
uint64_t EncodeFloor(Element element, Number magnitude);

// Decode and Encode on memory, which need not be aligned. WriteNumber is false where Encode fails.
Number ReadNumber(Element element, const std::byte* data);
[[nodiscard]] bool WriteNumber(Element element, Number value, std::byte* data);

struct ParsedNumber {
  // If the digits lie between two Numbers, the one whose last bit is 1 ("round to odd"). Number has
  // at least two more bits than any float element, so Encode then rounds as if from the digits.
  Number value = 0;
  bool is_exact = true;
};

// Parses all of `text` in the syntax of strtold. Takes no element.
std::optional<ParsedNumber> ParseNumber(std::string_view text);

// Text that reads back as `value` in this element: "7", "0.1", "1e+30", "-inf", "nan", "true".
std::string FormatNumber(Element element, Number value);

// FormatNumber on memory. Also takes complex elements: "1.5-2j".
std::string FormatElement(Element element, const std::byte* data);

}  // namespace tilecast

#endif  // TILECAST_CORE_TENSOR_NUMBER_H_
