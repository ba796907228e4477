// The server's log, on standard error.

#ifndef TILECAST_SERVER_LOGGING_H_
#define TILECAST_SERVER_LOGGING_H_

#include <string>

#include "absl/log/log_sink.h"

namespace tilecast {

// Installs spdlog's default logger, and forwards gRPC's and protobuf's messages to it. A background
// thread writes the lines: if standard error blocks, lines are dropped and no call waits.
class Logging final : private absl::LogSink {
 public:
  Logging(const std::string& level, bool is_json);
  Logging(const Logging&) = delete;
  Logging& operator=(const Logging&) = delete;
  ~Logging() override;  // Flushes the queued lines.

 private:
  void Send(const absl::LogEntry& entry) override;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_LOGGING_H_
