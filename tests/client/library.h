// Helpers for tests of the C++ library.

#ifndef TILECAST_TESTS_CLIENT_LIBRARY_H_
#define TILECAST_TESTS_CLIENT_LIBRARY_H_

#include <cstdint>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "tilecast/client.h"

namespace tilecast::test {

// An error fails the test, by an exception.
template <class T>
T ValueOrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

template <class T>
std::vector<T> CopyValues(const TensorView& tensor) {
  const std::span<const T> values = ValueOrThrow(tensor.values<T>());
  return {values.begin(), values.end()};
}

// 0, 1, 2 and so on.
template <class T>
std::vector<T> MakeIota(int64_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

template <class T>
TensorView MakeVectorView(const std::vector<T>& values) {
  return ValueOrThrow(TensorView::Of(values, {std::ssize(values)}));
}

// A source that fails if an element is read twice, like a pipe.
inline TensorSource MakeSinglePassSource(const TensorView& tensor) {
  return {tensor.type(), [inner = TensorSource(tensor), next = int64_t{0}](
                             int64_t begin, int64_t count, std::byte* out) mutable {
            if (std::exchange(next, begin + count) != begin) return absl::InternalError("reread");
            return inner.Read(begin, count, out);
          }};
}

// Not restartable. Fails after `capacity` elements.
class CountingSink : public TensorSink {
 public:
  explicit CountingSink(int64_t capacity = INT64_MAX) : capacity_(capacity) {}

  absl::Status Start(const TensorType& /*type*/) override { return absl::OkStatus(); }
  absl::Status Write(int64_t /*offset*/, const TensorReader& chunk) override {
    count_ += chunk.type().count;
    return count_ > capacity_ ? absl::AbortedError("the sink is full") : absl::OkStatus();
  }
  int64_t count() const { return count_; }

 private:
  int64_t capacity_;
  int64_t count_ = 0;
};

inline constexpr int64_t kElementsPerChunk = kChunkBytes / 4;  // Of int32 or float.

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_CLIENT_LIBRARY_H_
