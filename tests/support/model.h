// A plain scalar model of docs/semantics.md. It shares no arithmetic with the code under test.

#ifndef TILECAST_TESTS_SUPPORT_MODEL_H_
#define TILECAST_TESTS_SUPPORT_MODEL_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/kernels/arithmetic.h"
#include "core/kernels/cast.h"
#include "core/tensor/element.h"

namespace tilecast::model {

using Real = long double;
using Value = std::complex<Real>;

// The value of the numeric element at `data`.
Value DecodeValue(Element element, const void* data);

// The bytes of a value that `element` holds exactly.
std::string EncodeValue(Element element, Value value);

// None if the rule refuses the value.
std::optional<Value> Cast(const CastRule& rule, Value value);

// Rounded once to `element`. None if a finite value becomes infinite.
std::optional<Value> Compute(Arithmetic arithmetic, Element element, Real value, Real operand);

// Equal, with zeros told apart by sign and all NaNs alike.
bool IsSameValue(Value a, Value b);

// For each element of a tile's output, the position of its source in the input.
std::vector<int64_t> ListTileSources(std::span<const int64_t> shape,
                                     std::span<const int64_t> multiples);

}  // namespace tilecast::model

#endif  // TILECAST_TESTS_SUPPORT_MODEL_H_
