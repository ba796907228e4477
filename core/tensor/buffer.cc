#include "core/tensor/buffer.h"

#include <malloc.h>

#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/synchronization/mutex.h"

namespace tilecast {
namespace {

bool IsPooled(int64_t size) { return size > kChunkBytes / 4 && size <= kChunkBytes; }

class ChunkPool {
 public:
  static ChunkPool& Get() {
    static absl::NoDestructor<ChunkPool> pool;
    return *pool;
  }

  std::byte* Acquire() {
    const absl::MutexLock lock(mutex_);
    if (idle_.empty()) return new std::byte[kChunkBytes];
    std::byte* chunk = idle_.back();  // The most recently used is the likeliest to be in cache.
    idle_.pop_back();
    return chunk;
  }

  // False if the pool is full.
  bool TryRecycle(std::byte* chunk) {
    const absl::MutexLock lock(mutex_);
    if (idle_.size() == kMaxIdleCount) return false;
    idle_.push_back(chunk);
    return true;
  }

 private:
  static constexpr size_t kMaxIdleCount = 8;

  absl::Mutex mutex_;
  std::vector<std::byte*> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

Buffer::Buffer(int64_t size)
    : data_(IsPooled(size) ? ChunkPool::Get().Acquire() : new std::byte[static_cast<size_t>(size)],
            Release{IsPooled(size)}) {}

int64_t Buffer::EstimateMemory(int64_t size) { return IsPooled(size) ? kChunkBytes : size; }

absl::Cord Buffer::ToCord(int64_t size) && {
  const std::string_view bytes(reinterpret_cast<const char*>(data()), static_cast<size_t>(size));
  return absl::MakeCordFromExternal(bytes, [owned = std::move(data_)] {});
}

void Buffer::Release::operator()(std::byte* data) const {
  if (!pooled || !ChunkPool::Get().TryRecycle(data)) delete[] data;
}

void KeepFreedMemory() {
#ifdef __GLIBC__
  // One arena, since each would keep its own share. Small blocks come from per-thread caches.
  // NOLINTBEGIN(concurrency-mt-unsafe): main() calls this before any thread starts.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 4 * kChunkBytes);
  mallopt(M_TRIM_THRESHOLD, 32 * kChunkBytes);
  // NOLINTEND(concurrency-mt-unsafe)
#endif
}

void ReturnFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace tilecast
