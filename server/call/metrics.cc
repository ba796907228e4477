#include "server/call/metrics.h"

#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/synchronization/mutex.h"
#include "core/base/text.h"
#include "prometheus/counter.h"
#include "prometheus/exposer.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"

namespace tilecast {
namespace {

using Counters = prometheus::Family<prometheus::Counter>;

class GaugeReader final : public prometheus::Collectable {
 public:
  explicit GaugeReader(std::function<Gauges()> read) : read_(std::move(read)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    const auto gauge = [](const char* name, const char* help, int64_t value) {
      return prometheus::MetricFamily{
          name, help, prometheus::MetricType::Gauge, {{.gauge = {static_cast<double>(value)}}}};
    };
    const Gauges now = read_();
    return {
        gauge("tilecast_memory_leased_bytes", "Memory that calls have leased.", now.leased_bytes),
        gauge("tilecast_memory_leasable_bytes", "Memory that calls can lease.", now.leasable_bytes),
        gauge("tilecast_open_streams", "Calls in progress.", now.open_calls),
        gauge("tilecast_specs", "Registered names.", now.specs),
        gauge("tilecast_registry_up", "1 if the last read of the registry succeeded.",
              now.registry_reachable ? 1 : 0),
    };
  }

 private:
  const std::function<Gauges()> read_;
};

class PrometheusMetrics final : public Metrics {
 public:
  PrometheusMetrics(std::span<const std::string> addresses, std::function<Gauges()> read_gauges)
      : gauges_(std::make_shared<GaugeReader>(std::move(read_gauges))),
        exposer_(absl::StrJoin(addresses, ",")) {
    exposer_.RegisterCollectable(registry_);
    exposer_.RegisterCollectable(gauges_);
  }

  int port() const { return exposer_.GetListeningPorts().at(0); }

  void AddMethod(const std::string& name) override {
    const prometheus::Histogram::BucketBoundaries buckets = {
        0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300};
    const prometheus::Labels labels = {{"method", name}};
    methods_[name] = {&durations_.Add(labels, buckets), &received_bytes_.Add(labels),
                      &sent_bytes_.Add(labels)};
    calls_.Add({{"method", name}, {"code", "OK"}});
  }

  void CountBytes(std::string_view name, int64_t received, int64_t sent) override {
    const auto method = methods_.find(name);
    if (method == methods_.end()) return;
    method->second.received->Increment(static_cast<double>(received));
    method->second.sent->Increment(static_cast<double>(sent));
  }

  void CountCall(std::string_view name, absl::StatusCode code,
                 std::chrono::duration<double> time) override {
    const auto method = methods_.find(name);
    if (method == methods_.end()) return;
    method->second.duration->Observe(time.count());
    calls_.Add({{"method", method->first}, {"code", absl::StatusCodeToString(code)}}).Increment();
  }

  void CountFailedCheck(const v1::Report& report) override {
    const std::string_view kind =
        absl::StripPrefix(v1::Kind_Name(report.violations(0).kind()), "KIND_");
    violations_
        .Add({{"spec", GetSpecLabel(report.spec().name())}, {"kind", absl::AsciiStrToLower(kind)}})
        .Increment();
  }

 private:
  struct MethodSeries {
    prometheus::Histogram* duration;
    prometheus::Counter* received;
    prometheus::Counter* sent;
  };

  Counters& RegisterCounters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry_);
  }

  // A label value creates a permanent time series, so only the first specs to fail get their own.
  std::string GetSpecLabel(std::string_view name) {
    constexpr size_t kMaxSpecLabels = 200;
    constexpr std::string_view kSharedLabel = "(other)";
    if (name.empty()) return "";  // The check involved no spec.
    const absl::MutexLock lock(mutex_);
    if (labelled_specs_.size() < kMaxSpecLabels) labelled_specs_.emplace(name);
    if (!labelled_specs_.contains(name)) return std::string(kSharedLabel);
    // EscapeText is injective, and no result of it begins with a backslash and a parenthesis.
    return name == kSharedLabel ? absl::StrCat("\\", name) : EscapeText(name);
  }

  const std::shared_ptr<prometheus::Registry> registry_ = std::make_shared<prometheus::Registry>();
  Counters& calls_ = RegisterCounters("tilecast_calls_total", "Calls that have ended.");
  Counters& violations_ = RegisterCounters(
      "tilecast_violations_total", "Tensors that failed a check, by their first violation.");
  prometheus::Family<prometheus::Histogram>& durations_ =
      prometheus::BuildHistogram()
          .Name("tilecast_call_duration_seconds")
          .Help("From a call's start to its end.")
          .Register(*registry_);
  Counters& received_bytes_ =
      RegisterCounters("tilecast_received_bytes_total", "Bytes of messages received.");
  Counters& sent_bytes_ = RegisterCounters("tilecast_sent_bytes_total", "Bytes of messages sent.");
  absl::flat_hash_map<std::string, MethodSeries> methods_;
  absl::Mutex mutex_;
  absl::flat_hash_set<std::string> labelled_specs_ ABSL_GUARDED_BY(mutex_);
  const std::shared_ptr<GaugeReader> gauges_;
  prometheus::Exposer exposer_;
};

}  // namespace

std::optional<MetricsServer> ServeMetrics(std::span<const std::string> addresses,
                                          std::function<Gauges()> read_gauges) {
  try {
    auto metrics = std::make_unique<PrometheusMetrics>(addresses, std::move(read_gauges));
    const int port = metrics->port();
    return MetricsServer{std::move(metrics), port};
  } catch (const std::exception&) {  // Its message lists possible causes, not the actual one.
    return std::nullopt;
  }
}

}  // namespace tilecast
