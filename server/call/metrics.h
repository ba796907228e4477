// The server's Prometheus metrics. docs/monitoring.md lists the metrics.

#ifndef TILECAST_SERVER_CALL_METRICS_H_
#define TILECAST_SERVER_CALL_METRICS_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast {

// Thread-safe. The base class counts nothing, and is used when metrics are disabled.
class Metrics {
 public:
  virtual ~Metrics() = default;

  // Creates the time series of `method`. REQUIRES: nothing has been counted yet.
  virtual void AddMethod(const std::string& /*method*/) {}

  // These two ignore a `method` that has not been added.
  virtual void CountBytes(std::string_view /*method*/, int64_t /*received*/, int64_t /*sent*/) {}
  virtual void CountCall(std::string_view /*method*/, absl::StatusCode /*code*/,
                         std::chrono::duration<double> /*time*/) {}

  virtual void CountFailedCheck(const v1::Report& /*report*/) {}
};

// The values that are read at each scrape.
struct Gauges {
  int64_t leased_bytes;
  int64_t leasable_bytes;
  int64_t open_calls;
  int64_t specs;
  bool registry_reachable;
};

struct MetricsServer {
  std::unique_ptr<Metrics> metrics;  // Served until it is destroyed.
  int port;
};

// Serves Prometheus metrics over HTTP. Returns nullopt unless it can bind all of `addresses`.
std::optional<MetricsServer> ServeMetrics(std::span<const std::string> addresses,
                                          std::function<Gauges()> read_gauges);

}  // namespace tilecast

#endif  // TILECAST_SERVER_CALL_METRICS_H_
