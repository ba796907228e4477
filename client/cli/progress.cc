#include "cli/progress.h"

#include <unistd.h>

#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "core/base/text.h"

namespace tilecast::cli {
namespace {

constexpr absl::Duration kRedrawInterval = absl::Milliseconds(200);
constexpr int kBarWidth = 30;
constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

Progress::Progress()
    : start_(absl::Now()),
      next_draw_time_(isatty(STDERR_FILENO) == 1 ? start_ + kRedrawInterval
                                                 : absl::InfiniteFuture()) {}

void Progress::Update(int64_t done, const TensorType& type) {
  const absl::Time now = absl::Now();
  if (now < next_draw_time_ || type.count == 0) return;
  next_draw_time_ = now + kRedrawInterval;
  const double fraction = static_cast<double>(done) / static_cast<double>(type.count);
  const absl::Duration left = (now - start_) * (1 / fraction - 1);
  std::cerr << absl::StrFormat("%s[%-*s] %3.0f%% of %s, %.0f s left", kEraseLine, kBarWidth,
                               std::string(static_cast<size_t>(fraction * kBarWidth), '#'),
                               100 * fraction,
                               type.dtype->is_string() ? FormatCount(type.count, "string")
                                                       : FormatRoundedBytes(type.bytes()),
                               absl::ToDoubleSeconds(left));
  drawn_ = true;
}

TensorSource Progress::TrackReads(const TensorSource& source) {
  const auto fill = [this, &source](int64_t begin, int64_t count, std::byte* out) {
    Update(begin + count, source.type());
    return source.Read(begin, count, out);
  };
  return {source.type(), fill, source.access()};
}

void Progress::Erase() {
  if (std::exchange(drawn_, false)) std::cerr << kEraseLine;
}

}  // namespace tilecast::cli
