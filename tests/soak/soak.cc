// soak SECONDS CLIENTS BUDGET_MIB: many clients against one server of its own, on loopback. They
// mix calls and sizes, send bad requests and cancel at random, and every result is checked against
// the model. Fails on an incorrect result, a crash, or memory that exceeds the budget or keeps
// rising.

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "core/codec/report.h"
#include "core/transport/grpc_status.h"
#include "grpcpp/alarm.h"
#include "tests/support/process.h"
#include "tests/support/random_case.h"
#include "tests/support/stubs.h"

namespace tilecast::test {
namespace {

class Soak {
 public:
  Soak(absl::Duration duration, int64_t budget_mib)
      : duration_(duration),
        budget_mib_(budget_mib),
        server_({"--memory-budget", absl::StrCat(budget_mib, "MiB"), "--registry",
                 temp_directory_ / "registry.db"}) {
    const Stubs stubs(server_.address());
    for (int seed = 0; seed < 600; ++seed) {
      const bool large = seed % 20 == 0;
      const RandomCase& c = (large ? large_ : small_).emplace_back(seed, large ? 1'000'000 : 2000);
      for (const auto& spec : c.specs()) stubs.RegisterSpec(spec).value();
    }
  }

  bool Run(int clients) {
    end_ = absl::Now() + duration_;
    std::vector<int64_t> resident_mib;  // Sampled at regular intervals.
    {
      std::vector<std::jthread> threads(clients);
      for (int i = 0; i < clients; ++i) threads[i] = std::jthread([this, i] { RunClient(i); });
      for (; absl::Now() < end_ && server_.IsRunning(); absl::SleepFor(duration_ / 100)) {
        resident_mib.push_back(server_.GetResidentBytes() >> 20);
      }
    }
    const bool is_memory_bounded = server_.IsRunning() && CheckResidentMemory(resident_mib);
    server_.Signal(SIGTERM);
    const int exit_status = server_.Wait();
    const absl::MutexLock lock(mutex_);
    for (const auto& [outcome, count] : outcome_counts_)
      std::cout << count << "\t" << outcome << "\n";
    std::cout << "The server exited with status " << exit_status << ".\n";
    const auto is_incorrect = [](const auto& entry) {
      return entry.first.starts_with("INCORRECT");
    };
    return is_memory_bounded && exit_status == 0 && outcome_counts_["correct"] > 0 &&
           std::ranges::none_of(outcome_counts_, is_incorrect);
  }

 private:
  void RunClient(int seed) {
    Random random(seed);
    // As tilecast's own clients do. With gRPC's retries on, about one stream in a soak never
    // returns from a read, not even at its deadline.
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
    const Stubs stubs(server_.address(), grpc::InsecureChannelCredentials(), arguments);
    while (absl::Now() < end_) {
      try {
        if (random.OneIn(20)) {
          SendMalformedRequest(stubs, random);
        } else if (random.OneIn(20)) {
          RegisterWithShortDeadline(stubs, random);
        } else {
          SendCases(stubs, random);
        }
      } catch (const std::exception& error) {
        CountOutcome(absl::StrCat("INCORRECT: ", error.what()));
      }
    }
  }

  void SendMalformedRequest(const Stubs& stubs, Random& random) {
    const std::array methods = {"Transform", "TransformUpload", "TransformBatch", "Validate"};
    // A length that runs past the end never parses.
    const std::string bytes = "\x0a\xff\xff\xff\x7f" + random.Bytes(random.Of({0, 100, 100'000}));
    const absl::Status status =
        stubs.SendBytes(absl::StrCat("TensorService/", random.From(methods)), {bytes});
    RecordResult(
        status, false,
        absl::IsInvalidArgument(status) ? "" : "a malformed request returned " + status.ToString());
  }

  // Each case's specs are at version 1 already, and registering them again must not change that.
  void RegisterWithShortDeadline(const Stubs& stubs, Random& random) {
    for (const auto& spec : random.From(small_).specs()) {
      grpc::ClientContext context;
      context.set_deadline(
          absl::ToChronoTime(absl::Now() + absl::Milliseconds(random.Between(0, 300))));
      v1::RegisterSpecRequest request;
      *request.mutable_spec() = spec;
      v1::SpecSummary summary;
      const absl::Status status =
          FromGrpcStatus(stubs.specs->RegisterSpec(&context, request, &summary));
      RecordResult(status, true,
                   status.ok() && summary.version() == 1
                       ? ""
                       : "RegisterSpec returned " + status.ToString());
    }
  }

  void SendCases(const Stubs& stubs, Random& random) {
    const auto choose_case = [&](int rarity) {
      return &random.From(random.OneIn(rarity) ? large_ : small_);
    };
    const auto context = std::make_shared<grpc::ClientContext>();
    // A call that the server never answers then counts as incorrect.
    context->set_deadline(absl::ToChronoTime(absl::Now() + absl::Minutes(2)));
    const bool is_interrupted = random.OneIn(8);
    grpc::Alarm canceller;
    if (is_interrupted) {
      const auto when =
          absl::ToChronoTime(absl::Now() + absl::Milliseconds(random.Between(0, 300)));
      if (random.OneIn(2)) {
        context->set_deadline(when);
      } else {
        canceller.Set(when, [context](bool has_expired) {
          if (has_expired) context->TryCancel();
        });
      }
    }

    std::vector<const RandomCase*> cases = {choose_case(10)};
    std::vector<Outcome> outcomes;
    if (const int64_t call = random.Between(0, 2); call == 0) {
      outcomes.push_back(stubs.Transform(cases[0]->request(), context.get()));
    } else if (call == 1) {
      outcomes.push_back(stubs.TransformUpload(cases[0]->AsUpload(random), context.get()));
    } else {
      std::vector<v1::BatchRequest> batch(1);
      while (!random.OneIn(20)) cases.push_back(choose_case(1000));
      for (const RandomCase* c : cases) {
        if (random.OneIn(10)) batch.emplace_back();
        *batch.back().add_items() = c->request();
      }
      outcomes = stubs.TransformBatch(batch, context.get());
    }
    for (size_t i = 0; i < cases.size(); ++i)
      RecordResult(outcomes[i].status, is_interrupted, cases[i]->CompareWithExpected(outcomes[i]));
  }

  void RecordResult(const absl::Status& status, bool is_interrupted, const std::string& mismatch) {
    if (mismatch.empty()) return CountOutcome("correct");
    if (is_interrupted && (absl::IsCancelled(status) || absl::IsDeadlineExceeded(status))) {
      return CountOutcome("cancelled by the client");
    }
    if (absl::IsUnavailable(status) && absl::StrContains(status.message(), "busy"))
      return CountOutcome("busy");
    CountOutcome("INCORRECT: " + mismatch);
  }

  void CountOutcome(const std::string& outcome) {
    const absl::MutexLock lock(mutex_);
    ++outcome_counts_[outcome];
  }

  bool CheckResidentMemory(const std::vector<int64_t>& resident_mib) const {
    const auto median_of_quarter = [&](size_t quarter) {
      const size_t size = resident_mib.size() / 4;
      std::vector part(resident_mib.begin() + quarter * size,
                       resident_mib.begin() + (quarter + 1) * size);
      std::ranges::sort(part);
      return part.at(size / 2);
    };
    const int64_t peak = server_.GetPeakResidentBytes() >> 20;
    std::cout << "Resident MiB, the median of each quarter:";
    for (size_t quarter = 0; quarter < 4; ++quarter) std::cout << " " << median_of_quarter(quarter);
    std::cout << "; the peak: " << peak << " of a budget of " << budget_mib_ << ".\n";
    return peak <= budget_mib_ && median_of_quarter(3) <= median_of_quarter(1) + budget_mib_ / 8;
  }

  const absl::Duration duration_;
  const int64_t budget_mib_;
  const TempDir temp_directory_;
  ServerProcess server_;
  std::vector<RandomCase> small_;
  std::vector<RandomCase> large_;
  absl::Time end_;
  absl::Mutex mutex_;
  std::map<std::string, int64_t> outcome_counts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace
}  // namespace tilecast::test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const auto get_argument = [&](int i, int default_value) {
    return i < argc ? std::stoi(argv[i]) : default_value;
  };
  tilecast::test::Soak soak(absl::Seconds(get_argument(1, 600)), get_argument(3, 512));
  alarm(get_argument(1, 600) + 180);  // Ends it, as a failure, if a client is stuck.
  const bool passed = soak.Run(get_argument(2, 200));
  std::cout << (passed ? "The soak passed.\n" : "The soak FAILED.\n");
  return passed ? 0 : 1;
}
