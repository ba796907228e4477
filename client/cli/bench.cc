// The bench command: repeats one call on several connections for a fixed duration.

#include <algorithm>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/input.h"
#include "cli/op_flags.h"
#include "cli/table.h"
#include "core/base/text.h"
#include "core/codec/input_error.h"

namespace tilecast::cli {
namespace {

// Each client holds a result in memory.
constexpr int64_t kMaxBenchBytes = int64_t{4} << 30;

struct Workload {
  Tensor input;
  Pipeline pipeline;
  int64_t result_bytes = 0;
  std::vector<TensorView> batch;  // Empty for single calls.
};

struct Measurement {
  absl::Status status;
  std::vector<absl::Duration> latencies;
};

absl::StatusOr<TensorSource> MakeZeroSource(const Arguments& args) {
  ABSL_ASSIGN_OR_RETURN(const Dtype* dtype, ParseDtype(args.dtype.value_or("float32")));
  ABSL_ASSIGN_OR_RETURN(const Shape shape, ParseDims("--shape", args.shape.value_or("256")));
  ABSL_ASSIGN_OR_RETURN(const TensorType type, ReadTensorType(MakeTensorHeader(*dtype, shape)));
  return TensorSource(type, [dtype](int64_t /*begin*/, int64_t count, std::byte* out) {
    std::fill_n(out, count * dtype->size(), std::byte{0});
    return absl::OkStatus();
  });
}

absl::StatusOr<Workload> MakeWorkload(const Arguments& args, const Client& client) {
  const auto make_size_error = [] {
    return MakeInputError("bench would hold more than ", FormatBytes(kMaxBenchBytes),
                          " of tensors");
  };
  ABSL_ASSIGN_OR_RETURN(Pipeline pipeline, ParsePipeline(args));
  if (pipeline.request().ByteSizeLong() == 0) pipeline.Cast(tensorflow::DT_HALF);
  ABSL_ASSIGN_OR_RETURN(const TensorSource source,
                        args.input ? OpenInput(args, ClientBackend(client)) : MakeZeroSource(args));
  const TensorType& type = source.type();
  if (type.dtype->is_string()) return MakeInputError("bench takes numbers, not strings");
  if (type.bytes() > kMaxBenchBytes) return make_size_error();
  Buffer elements(type.bytes());
  ABSL_RETURN_IF_ERROR(source.Read(0, type.count, elements.data()));

  Workload workload{Tensor(type, std::move(elements)), pipeline};
  ABSL_ASSIGN_OR_RETURN(const ResultInfo info, client.DryRun(workload.input, pipeline));
  workload.result_bytes = info.type.bytes();
  if (workload.result_bytes > (kMaxBenchBytes - type.bytes()) / args.clients)
    return make_size_error();
  workload.batch.assign(args.batch, workload.input);
  return workload;
}

absl::Status RunOneCall(const Client& client, const Workload& workload, TensorSink& sink) {
  if (workload.batch.empty()) {
    return client.Transform(workload.input, workload.pipeline, sink).status();
  }
  absl::Status items;
  ABSL_RETURN_IF_ERROR(
      client.TransformBatch(workload.batch, workload.pipeline,
                            [&](size_t /*index*/, const absl::StatusOr<Tensor>& result) {
                              items.Update(result.status());
                            }));
  return items;
}

Measurement MeasureLatencies(const Client& client, const Workload& workload, absl::Time end) {
  const Buffer result(workload.result_bytes);
  MemorySink sink({result.data(), static_cast<size_t>(workload.result_bytes)});
  Measurement measurement;
  absl::Time now = absl::Now();
  do {
    const absl::Time start = now;
    measurement.status = RunOneCall(client, workload, sink);
    now = absl::Now();
    measurement.latencies.push_back(now - start);
  } while (measurement.status.ok() && now < end);
  return measurement;
}

void PrintBenchResult(const Workload& workload, std::vector<absl::Duration> latencies,
                      absl::Duration elapsed, bool json) {
  std::ranges::sort(latencies);
  const auto percentile = [&](size_t percent) {
    return absl::ToDoubleMilliseconds(latencies[latencies.size() * percent / 100]);
  };
  const double tensors =
      static_cast<double>(latencies.size() * std::max<size_t>(workload.batch.size(), 1)) /
      absl::ToDoubleSeconds(elapsed);
  const double sent = tensors * static_cast<double>(workload.input.type().bytes()) / 1e6;
  const double received = tensors * static_cast<double>(workload.result_bytes) / 1e6;
  if (json) {
    std::cout << absl::StrFormat(
                     R"({"calls": %d, "tensors_per_second": %.1f, "sent_mb_per_second": %.3f, )"
                     R"("received_mb_per_second": %.3f, "median_ms": %.3f, "p99_ms": %.3f})",
                     latencies.size(), tensors, sent, received, percentile(50), percentile(99))
              << '\n';
    return;
  }
  std::cout << FormatTable({
      {"calls", absl::StrFormat("%d in %.1f s", latencies.size(), absl::ToDoubleSeconds(elapsed))},
      {"tensors", absl::StrFormat("%.1f a second", tensors)},
      {"values", absl::StrFormat("%.1f MB/s sent, %.1f MB/s received", sent, received)},
      {"latency", absl::StrFormat("%.3f ms median, %.3f ms p99", percentile(50), percentile(99))},
  });
}

}  // namespace

absl::Status RunBench(const Arguments& args, const Client& client) {
  ABSL_ASSIGN_OR_RETURN(const Workload workload, MakeWorkload(args, client));
  std::vector<Client> clients = {client};
  while (std::ssize(clients) < args.clients) {
    const Client& added = clients.emplace_back(MakeClientOptions(args));
    ABSL_RETURN_IF_ERROR(added.DryRun(workload.input, workload.pipeline).status());  // Connects.
  }

  std::vector<Measurement> measurements(clients.size());
  const absl::Time start = absl::Now();
  const absl::Time end = start + absl::Seconds(args.duration_seconds);
  std::vector<std::jthread> threads;
  threads.reserve(clients.size());
  for (size_t i = 0; i < clients.size(); ++i) {
    threads.emplace_back([&, i] { measurements[i] = MeasureLatencies(clients[i], workload, end); });
  }
  threads.clear();
  const absl::Duration elapsed = absl::Now() - start;

  std::vector<absl::Duration> latencies;
  for (const Measurement& measurement : measurements) {
    ABSL_RETURN_IF_ERROR(measurement.status);
    latencies.insert(latencies.end(), measurement.latencies.begin(), measurement.latencies.end());
  }
  PrintBenchResult(workload, std::move(latencies), elapsed, args.json);
  return absl::OkStatus();
}

}  // namespace tilecast::cli
