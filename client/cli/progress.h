// A progress bar on standard error.

#ifndef TILECAST_CLI_PROGRESS_H_
#define TILECAST_CLI_PROGRESS_H_

#include <cstdint>

#include "absl/time/time.h"
#include "tilecast/source.h"

namespace tilecast::cli {

// Draws only on a terminal, and only after the first redraw interval has elapsed.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Erase(); }

  // `done` elements of a tensor of `type` have been processed.
  void Update(int64_t done, const TensorType& type);

  // Wraps `source`, which must outlive the result, so that each read calls Update.
  TensorSource TrackReads(const TensorSource& source);

  void Erase();

 private:
  absl::Time start_;
  absl::Time next_draw_time_;
  bool drawn_ = false;
};

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_PROGRESS_H_
