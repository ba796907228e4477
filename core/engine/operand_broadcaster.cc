#include "core/engine/operand_broadcaster.h"

#include <algorithm>

#include "core/kernels/strided_copy.h"

namespace tilecast {

// Expanded operands stay in the L1 cache beside the values.
int64_t OperandBroadcaster::GetBlockCount() const {
  constexpr int64_t kBlockBytes = 8192;
  return std::min(kBlockBytes / entry_size_, layout_.count());
}

// Expanding a period once is cheaper than expanding each block, if it is short or often repeated.
bool OperandBroadcaster::CachesPeriod() const {
  constexpr int64_t kMaxPeriodBlocks = 8;
  const int64_t period = layout_.GetPeriod();
  return period <= GetBlockCount() ||
         (period <= kMaxPeriodBlocks * GetBlockCount() && period <= layout_.count() / 4);
}

// The entries of each array: a block, which may start anywhere within a cached period.
int64_t OperandBroadcaster::GetCacheCount() const {
  return std::min(GetBlockCount() + (CachesPeriod() ? layout_.GetPeriod() : 0), layout_.count());
}

OperandRun OperandBroadcaster::GetRun(int64_t position, int64_t max_count) {
  if (layout_.is_uniform()) return {max_count, Offset(arrays_, layout_.offset()), true};

  // The arrays serve directly where the innermost loop is long enough to amortize a kernel's call.
  constexpr int64_t kMinDirectBytes = 1024;
  const Axis& innermost = layout_.axes().back();
  const int64_t remaining = innermost.size - position % innermost.size;
  if ((innermost.stride == 0 || innermost.stride == 1) &&
      (remaining >= max_count || innermost.size * entry_size_ >= kMinDirectBytes)) {
    return {std::min(remaining, max_count), Offset(arrays_, layout_.MapPosition(position)),
            innermost.stride == 0};
  }

  const int64_t count = std::min(max_count, GetBlockCount());
  if (periodic_arrays_[0] == nullptr) {
    if (!CachesPeriod()) return {count, Expand(position, position + count), false};
    periodic_arrays_ = Expand(0, GetCacheCount());
  }
  return {count, Offset(periodic_arrays_, position % layout_.GetPeriod()), false};
}

OperandArrays OperandBroadcaster::Offset(OperandArrays arrays, int64_t entry_count) const {
  for (const std::byte*& array : arrays) {
    if (array != nullptr) array += entry_count * entry_size_;
  }
  return arrays;
}

OperandArrays OperandBroadcaster::Expand(int64_t begin, int64_t end) {
  if (cache_.data() == nullptr) cache_ = Buffer(EstimateMemory());
  OperandArrays result = {};
  for (size_t i = 0; i < arrays_.size() && arrays_[i] != nullptr; ++i) {
    std::byte* expanded = cache_.data() + i * GetCacheCount() * entry_size_;
    CopyStrided(layout_, {arrays_[i], entry_size_}, begin, end, expanded);
    result[i] = expanded;
  }
  return result;
}

}  // namespace tilecast
