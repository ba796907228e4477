#include "server/logging.h"

#include <memory>
#include <utility>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "spdlog/async.h"
#include "spdlog/pattern_formatter.h"
#include "spdlog/sinks/stdout_color_sinks.h"
#include "spdlog/spdlog.h"

namespace tilecast {

namespace {

// Formats a line's message. Every message passes through here, so no path, address, peer name or
// library error can split a line or control a terminal.
class MessageFormatter final : public spdlog::custom_flag_formatter {
 public:
  explicit MessageFormatter(bool is_json) : is_json_(is_json) {}

  void format(const spdlog::details::log_msg& line, const std::tm& /*time*/,
              spdlog::memory_buf_t& output) override {
    const std::string message = EscapeControlCharacters({line.payload.data(), line.payload.size()});
    // With the control characters escaped, only these two remain special in a JSON string.
    output.append(is_json_ ? absl::StrReplaceAll(message, {{"\\", "\\\\"}, {"\"", "\\\""}})
                           : message);
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<MessageFormatter>(is_json_);
  }

 private:
  bool is_json_;
};

}  // namespace

Logging::Logging(const std::string& level, bool is_json) {
  constexpr size_t kMaxQueuedLines = 1024;
  spdlog::init_thread_pool(kMaxQueuedLines, 1);
  spdlog::set_default_logger(
      spdlog::create_async_nb<spdlog::sinks::stderr_color_sink_mt>("tilecast"));
  auto format = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  format->add_flag<MessageFormatter>('*', is_json)
      .set_pattern(is_json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":"%*"})"
                           : "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %*");
  spdlog::set_formatter(std::move(format));
  spdlog::set_level(spdlog::level::from_str(level));

  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(this);
}

Logging::~Logging() {
  absl::RemoveLogSink(this);
  spdlog::shutdown();
}

void Logging::Send(const absl::LogEntry& entry) {
  const bool is_warning = entry.log_severity() >= absl::LogSeverity::kWarning;
  spdlog::log(is_warning ? spdlog::level::warn : spdlog::level::debug, "{}", entry.text_message());
}

}  // namespace tilecast
