// bench-timer: times calls from C++ for the driver. Each input line is a Job in JSON, and each
// output line a time in seconds. The first occurrence of a job only connects and makes one checked
// call. An empty line releases all jobs. Any failure ends the process.

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status_macros.h"
#include "core/codec/tensor_proto_reader.h"
#include "core/tensor/buffer.h"
#include "google/protobuf/json/json.h"
#include "tests/bench/calls.h"

namespace tilecast::bench {
namespace {

using Clock = std::chrono::steady_clock;

double GetSecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

struct Contender {
  std::vector<std::string_view> strings;  // The elements of a string input.
  std::unique_ptr<Workload> workload;
  std::vector<Call> clients;
};

absl::StatusOr<double> MeasureCalls(const std::vector<Call>& clients, double seconds,
                                    double quantile) {
  std::vector<std::vector<double>> times(clients.size());
  std::vector<absl::Status> statuses(clients.size());
  const Clock::time_point start = Clock::now();
  const auto repeat_call = [&](size_t i) {
    while (statuses[i].ok() && (times[i].empty() || GetSecondsSince(start) < seconds)) {
      const Clock::time_point call_start = Clock::now();
      statuses[i] = clients[i](/*check=*/false);
      times[i].push_back(GetSecondsSince(call_start));
    }
  };
  std::vector<std::jthread> threads;
  for (size_t i = 1; i < clients.size(); ++i) threads.emplace_back(repeat_call, i);
  repeat_call(0);
  threads.clear();
  const double elapsed = GetSecondsSince(start);

  for (const absl::Status& status : statuses) ABSL_RETURN_IF_ERROR(status);
  std::vector<double> all_times;
  for (const std::vector<double>& client_times : times)
    all_times.insert(all_times.end(), client_times.begin(), client_times.end());
  if (quantile == 0) return elapsed / static_cast<double>(all_times.size());
  std::ranges::sort(all_times);
  return all_times[static_cast<size_t>(quantile * static_cast<double>(all_times.size() - 1))];
}

class Timer {
 public:
  absl::StatusOr<double> HandleLine(const std::string& line) {
    if (line.empty()) {
      contenders_.clear();
      files_.clear();
      return 0;
    }
    Job job;
    ABSL_RETURN_IF_ERROR(google::protobuf::json::JsonStringToMessage(line, &job));
    const double seconds = job.seconds();
    job.clear_seconds();
    const auto [entry, is_new] = contenders_.try_emplace(job.SerializeAsString());
    if (!is_new) return MeasureCalls(entry->second.clients, seconds, job.quantile());
    ABSL_RETURN_IF_ERROR(Prepare(job, entry->second));
    return 0;
  }

 private:
  absl::Status Prepare(const Job& job, Contender& contender) {
    ABSL_ASSIGN_OR_RETURN(const TensorType type, ReadTensorType(job.request().tensor()));
    ABSL_ASSIGN_OR_RETURN(const Shape expected_shape, ReadShape(job.expected_shape()));
    const std::string_view input = LoadFile(job.input_file());
    const void* elements = input.data();
    if (type.dtype->is_string()) {
      const size_t length = input.size() / type.count;
      for (size_t offset = 0; offset < input.size(); offset += length) {
        contender.strings.push_back(input.substr(offset, length));
      }
      elements = contender.strings.data();
    }
    contender.workload =
        std::make_unique<Workload>(job, TensorView(type, static_cast<const std::byte*>(elements)),
                                   LoadFile(job.expected_file()), expected_shape);
    for (int i = 0; i < job.client_count(); ++i) {
      const Call& call = contender.clients.emplace_back(MakeCall(*contender.workload));
      ABSL_RETURN_IF_ERROR(call(/*check=*/true));
    }
    return absl::OkStatus();
  }

  std::string_view LoadFile(const std::string& path) {
    std::string& contents = files_[path];
    if (contents.empty()) {
      contents.resize(std::filesystem::file_size(path));
      std::ifstream(path, std::ios::binary).read(contents.data(), std::ssize(contents));
    }
    return contents;
  }

  std::map<std::string, std::string> files_;
  std::map<std::string, Contender> contenders_;
};

}  // namespace
}  // namespace tilecast::bench

int main() {
  tilecast::KeepFreedMemory();
  tilecast::bench::Timer timer;
  for (std::string line; std::getline(std::cin, line);) {
    const absl::StatusOr<double> seconds = timer.HandleLine(line);
    if (!seconds.ok()) {
      std::cerr << "bench-timer: " << seconds.status() << '\n';
      return 1;
    }
    std::cout << *seconds << '\n' << std::flush;
  }
}
