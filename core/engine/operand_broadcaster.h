// Aligns a step's constant arrays with runs of the tensor, copying as little of them as possible.

#ifndef TILECAST_CORE_ENGINE_OPERAND_BROADCASTER_H_
#define TILECAST_CORE_ENGINE_OPERAND_BROADCASTER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/kernels/strided_layout.h"
#include "core/tensor/buffer.h"

namespace tilecast {

// Up to two arrays of the same shape, such as a minimum and a maximum. Unused ones are null.
using OperandArrays = std::array<const std::byte*, 2>;

// The operands of `count` consecutive elements: an entry for each, or one for all if `is_uniform`.
struct OperandRun {
  int64_t count;
  OperandArrays arrays;
  bool is_uniform;
};

class OperandBroadcaster {
 public:
  OperandBroadcaster() = default;

  // `layout` maps the tensor's positions to entries of `entry_size` bytes. Borrows `arrays`.
  OperandBroadcaster(OperandArrays arrays, int64_t entry_size, StridedLayout layout)
      : arrays_(arrays), entry_size_(entry_size), layout_(std::move(layout)) {}

  const StridedLayout& layout() const { return layout_; }

  // REQUIRES: GetRun has not been called.
  void set_layout(StridedLayout layout) { layout_ = std::move(layout); }

  // The operands of 1 to `max_count` elements from `position` on. Valid until the next call.
  OperandRun GetRun(int64_t position, int64_t max_count);

  // The operands of element `index` of `run`.
  OperandArrays GetEntries(const OperandRun& run, int64_t index) const {
    return Offset(run.arrays, run.is_uniform ? 0 : index);
  }

  int64_t EstimateMemory() const {
    return layout_.is_uniform() ? 0 : 2 * GetCacheCount() * entry_size_;
  }

 private:
  int64_t GetBlockCount() const;
  bool CachesPeriod() const;
  int64_t GetCacheCount() const;
  OperandArrays Offset(OperandArrays arrays, int64_t entry_count) const;
  OperandArrays Expand(int64_t begin, int64_t end);

  OperandArrays arrays_ = {};
  int64_t entry_size_ = 1;
  StridedLayout layout_;
  Buffer cache_;
  OperandArrays periodic_arrays_ = {};  // From position 0, once a short period has been expanded.
};

}  // namespace tilecast

#endif  // TILECAST_CORE_ENGINE_OPERAND_BROADCASTER_H_
