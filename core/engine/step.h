// An elementwise operation or check within a stage.

#ifndef TILECAST_CORE_ENGINE_STEP_H_
#define TILECAST_CORE_ENGINE_STEP_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/engine/operand_broadcaster.h"
#include "core/kernels/arithmetic.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast {

// Consecutive elements of a tensor, from `position` on.
struct ElementRun {
  int64_t position;
  const std::byte* values;
  int64_t count;
};

// How a report and its message identify a check.
struct CheckDescription {
  v1::Report report;   // With `stage`, and `spec` if there is one.
  std::string name;    // Such as `cast to int8` or `spec "action" v2`.
  std::string advice;  // Appended to the message, if not empty.
};

// The base of every elementwise op. A subclass holds the op's constants and calls its kernel.
class Step {
 public:
  struct Traits {
    int64_t input_size;   // Of an element, in bytes.
    int64_t output_size;  // 0 for a check, which writes nothing.
    bool can_fail;

    // For arithmetic_fusion.h.
    struct ArithmeticKind {
      Arithmetic arithmetic;
      Element element;
    };
    std::optional<ArithmeticKind> arithmetic;
    bool casts_uint8_to_float = false;
  };

  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  // Processes `operands.count` values, and returns how many fail. What is written for those is
  // unspecified. `out` does not overlap `values`.
  virtual int64_t Apply(const std::byte* values, const OperandRun& operands,
                        std::byte* out) const = 0;

  // The violation of one value, without its index, if it fails. Only called if `can_fail`.
  virtual std::optional<v1::Violation> FindViolation(const std::byte* /*value*/,
                                                     OperandArrays /*operands*/) const {
    return std::nullopt;
  }
  virtual CheckDescription DescribeCheck() const { return {}; }

  // The memory of the constants that the step owns.
  virtual int64_t GetConstantBytes() const { return 0; }

  const Traits& traits() const { return traits_; }
  OperandBroadcaster& operands() { return operands_; }
  const OperandBroadcaster& operands() const { return operands_; }

  // The index of its op, or kInputSpecOrder or kOutputSpecOrder. Checks apply in this order.
  int order() const { return order_; }
  void set_order(int order) { order_ = order; }

 protected:
  explicit Step(Traits traits) : traits_(traits) {}

 private:
  Traits traits_;
  OperandBroadcaster operands_;
  int order_ = 0;
};

using Steps = absl::InlinedVector<std::unique_ptr<Step>, 4>;

inline bool CanFail(std::span<const std::unique_ptr<Step>> steps) {
  return std::ranges::any_of(steps, [](const auto& step) { return step->traits().can_fail; });
}

inline constexpr int kInputSpecOrder = -1;
inline constexpr int kOutputSpecOrder = INT32_MAX - 1;

inline v1::Violation MakeViolation(v1::Kind kind, std::string actual, std::string expected) {
  v1::Violation violation;
  violation.set_kind(kind);
  violation.set_actual(std::move(actual));
  violation.set_expected(std::move(expected));
  return violation;
}

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_STEP_H_
