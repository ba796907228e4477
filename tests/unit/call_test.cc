// Call, driven over an in-memory stream.

#include "server/call/call.h"

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "server/call/call_runtime.h"
#include "server/call/call_tracker.h"
#include "tests/support/matchers.h"
#include "tests/unit/in_memory_stream.h"

namespace tilecast::test {
namespace {

using google::protobuf::StringValue;
using enum Handler::NextAction;

// What a ScriptedHandler does. An empty reply is not sent.
struct Script {
  using Step = std::pair<std::string, Handler::NextAction>;

  std::function<absl::StatusOr<Step>(const std::string& request, const CallContext&)> run_step =
      [](const std::string& request, const CallContext& /*context*/) {
        return Step{request, kFinish};
      };
  std::function<bool(const CallContext&)> defer_request;
  int64_t memory_bytes = 0;
  bool is_blocking = false;
  bool is_idle = false;
};

class ScriptedHandler final : public TypedHandler<StringValue> {
 public:
  ScriptedHandler(const Script& script, const CallContext& context, std::atomic<int>& request_count)
      : script_(script), context_(context), request_count_(request_count) {}

  bool DeferRequest(const google::protobuf::Message& /*request*/) override {
    return script_.defer_request && script_.defer_request(context_);
  }
  absl::Status OnHalfClose() override {
    request_.clear();
    return absl::OkStatus();
  }
  int64_t EstimateMemory() const override { return script_.memory_bytes; }
  bool is_blocking() const override { return script_.is_blocking; }
  bool is_idle() const override { return script_.is_idle; }

  absl::StatusOr<StepResult> RunStep(google::protobuf::Arena& /*arena*/) override {
    const absl::StatusOr<Script::Step> step = script_.run_step(request_, context_);
    if (!step.ok()) return step.status();
    reply_.set_value(step->first);
    return StepResult{step->first.empty() ? nullptr : &reply_, step->second};
  }

 private:
  absl::Status Accept(StringValue& request) override {
    request_ = request.value();
    ++request_count_;
    return absl::OkStatus();
  }

  const Script& script_;
  const CallContext& context_;
  std::atomic<int>& request_count_;
  std::string request_;
  StringValue reply_;
};

class CallTest : public testing::Test {
 protected:
  void TearDown() override {
    tracker_.WaitUntilEmpty(absl::Minutes(1));
    runtime_->JoinPools();
    EXPECT_EQ(tracker_.size(), 0);
    EXPECT_EQ(runtime_->budget.leased(), 0);
  }

  void SetStallTimeout(absl::Duration timeout) {
    runtime_ = std::make_unique<CallRuntime>(limits_, timeout);
  }

  InMemoryStream& StartCall(const absl::StatusOr<Role>& role = Role::kUser) {
    auto stream = std::make_unique<InMemoryStream>();
    InMemoryStream& client = *stream;
    Call::Start(*runtime_, tracker_, method_, std::move(stream), role);
    return client;
  }

  InMemoryStream& StartCallWithRequest(const std::string& request) {
    InMemoryStream& client = StartCall();
    client.Send(request);
    client.HalfClose();
    return client;
  }

  void UseEchoStreamScript() {
    method_.is_client_streaming = true;
    script_.is_idle = true;
    script_.run_step = [](const std::string& request, const CallContext& /*context*/) {
      return Script::Step{request, request.empty() ? kFinish : kReadRequest};
    };
  }

  Script script_;
  std::atomic<int> request_count_ = 0;
  Method method_ = {"Echo", [this](const CallContext& context) {
                      return std::make_unique<ScriptedHandler>(script_, context, request_count_);
                    }};
  const Limits limits_ = {.memory_budget = 64 * kMiB};
  std::unique_ptr<CallRuntime> runtime_ =
      std::make_unique<CallRuntime>(limits_, absl::ZeroDuration());
  CallTracker tracker_{limits_.streams};
};

TEST_F(CallTest, GivesTheHandlerItsContext) {
  script_.run_step = [](const std::string& request, const CallContext& context) {
    EXPECT_EQ(context.role(), Role::kUser);
    EXPECT_EQ(context.GetDeadline(), InMemoryStream::kDeadline);
    EXPECT_EQ(context.FindMetadata("absent"), std::nullopt);
    return Script::Step{absl::StrCat(request, " ", context.GetPeer(), " ",
                                     context.FindMetadata("trace-id").value()),
                        kFinish};
  };
  InMemoryStream& client = StartCallWithRequest("a");
  EXPECT_EQ(client.Receive(), "a memory 7");
  EXPECT_THAT(client.Close(), Succeeds());
}

TEST_F(CallTest, CreatesNoHandlerForAnUnauthorizedCaller) {
  method_.create_handler = nullptr;
  EXPECT_THAT(StartCall(absl::UnauthenticatedError("no token")).Close(),
              Fails(kUnauthenticated, "no token"));
}

TEST_F(CallTest, RejectsASecondRequestBeforeDeliveringTheFirst) {
  InMemoryStream& client = StartCall();
  client.Send("a");
  client.Send("b");
  EXPECT_THAT(client.Close(), Fails(kInvalidArgument, "Echo takes exactly one request"));
  EXPECT_EQ(request_count_, 0);
}

TEST_F(CallTest, RejectsAnOversizedRequestWithoutWaitingForTheHalfClose) {
  InMemoryStream& client = StartCall();
  client.Send(std::string(limits_.message_size.value + 1, 'x'));
  EXPECT_THAT(client.Close(), Fails(kResourceExhausted, "--max-message-size"));
}

TEST_F(CallTest, StreamsRequestsOfAnySizeInOrder) {
  UseEchoStreamScript();
  InMemoryStream& client = StartCall();
  for (const std::string& request :
       {std::string("a"), std::string(5 * kMiB, 'b'), std::string("c")}) {
    client.Send(request);
    EXPECT_TRUE(client.Receive() == request);
  }
  client.HalfClose();
  EXPECT_THAT(client.Close(), Succeeds());
}

TEST_F(CallTest, StaysAtMostTwoRepliesAheadOfTheClientAndSendsAnErrorLast) {
  std::atomic<int> step_count = 0;
  script_.run_step = [&](const auto&, const auto&) -> absl::StatusOr<Script::Step> {
    if (++step_count > 100) return absl::OutOfRangeError("step 101");
    return Script::Step{absl::StrCat(step_count.load()), kRunStep};
  };
  InMemoryStream& client = StartCallWithRequest("a");
  for (int received_count = 0; received_count < 100; ++received_count) {
    EXPECT_LE(step_count, received_count + 2);
    EXPECT_EQ(client.Receive(), absl::StrCat(received_count + 1));
  }
  EXPECT_THAT(client.Close(), Fails(kOutOfRange, "step 101"));
}

// The resumer races with the return from RunStep, and must take effect in either order.
TEST_F(CallTest, HandlerResumesItselfFromAnotherThread) {
  constexpr int kRoundCount = 200;
  std::jthread resume_thread;
  std::atomic<int> resume_count = 0;
  int step_count = 0;
  script_.run_step = [&](const std::string& request, const CallContext& context) {
    EXPECT_EQ(resume_count, step_count);
    if (step_count++ == kRoundCount) return Script::Step{request, kFinish};
    resume_thread = std::jthread([&, resume = context.CreateResumer()] {
      ++resume_count;
      resume();
    });
    if (step_count % 2 == 0) resume_thread.join();
    return Script::Step{"", kAwaitResume};
  };
  InMemoryStream& client = StartCallWithRequest("a");
  EXPECT_EQ(client.Receive(), "a");
  EXPECT_THAT(client.Close(), Succeeds());
}

TEST_F(CallTest, DeliversADeferredRequestOnlyAfterTheResume) {
  std::promise<CallContext::Resumer> resumer;
  script_.defer_request = [&](const CallContext& context) {
    resumer.set_value(context.CreateResumer());
    return true;
  };
  InMemoryStream& client = StartCallWithRequest("a");
  const CallContext::Resumer resume = resumer.get_future().get();
  EXPECT_EQ(request_count_, 0);
  resume();
  EXPECT_EQ(client.Receive(), "a");
  EXPECT_THAT(client.Close(), Succeeds());
}

TEST_F(CallTest, CancelEndsASuspendedCallAndItsResumerStaysValid) {
  std::promise<CallContext::Resumer> resumer;
  script_.run_step = [&](const std::string& /*request*/, const CallContext& context) {
    resumer.set_value(context.CreateResumer());  // Throws if there is a second step.
    return Script::Step{"", kAwaitResume};
  };
  InMemoryStream& client = StartCallWithRequest("a");
  const CallContext::Resumer resume = resumer.get_future().get();
  client.CancelByClient();
  EXPECT_THAT(client.Close(), Fails(kCancelled, ""));
  resume();
}

TEST_F(CallTest, EndlessHandlerYieldsTheCallingThreadAndStopsAtACancel) {
  script_.run_step = [](const auto&, const auto&) { return Script::Step{"", kRunStep}; };
  InMemoryStream& client = StartCallWithRequest("a");
  client.CancelByClient();
  EXPECT_THAT(client.Close(), Fails(kCancelled, ""));
}

TEST_F(CallTest, RunsABlockingHandlerOnTheBlockingPool) {
  script_.is_blocking = true;
  script_.run_step = [&](const std::string& request, const CallContext& /*context*/) {
    EXPECT_TRUE(runtime_->blocking_pool.get_executor().running_in_this_thread());
    return Script::Step{request, kFinish};
  };
  InMemoryStream& client = StartCallWithRequest("a");
  EXPECT_EQ(client.Receive(), "a");
  EXPECT_THAT(client.Close(), Succeeds());
}

TEST_F(CallTest, WaitsForMemoryUntilItsTimeout) {
  script_.memory_bytes = 20 * kMiB;
  MemoryBudget::Lease other_lease(runtime_->budget);
  ASSERT_EQ(other_lease.GrowTo(20 * kMiB, 0, [] {}), MemoryBudget::GrowResult::kGranted);
  EXPECT_THAT(StartCallWithRequest("a").Close(), Fails(kUnavailable, "the server is busy"));

  InMemoryStream& client = StartCallWithRequest("b");
  EXPECT_EQ(request_count_, 0);
  other_lease.Release();
  EXPECT_EQ(client.Receive(), "b");
  EXPECT_THAT(client.Close(), Succeeds());
}

TEST_F(CallTest, StallTimeoutEndsACallThatIsNotHalfClosed) {
  SetStallTimeout(absl::Milliseconds(500));
  InMemoryStream& client = StartCall();
  client.Send("a");
  EXPECT_THAT(client.Close(), Fails(kDeadlineExceeded, "must half-close"));
}

TEST_F(CallTest, StallTimeoutCancelsAPendingWrite) {
  SetStallTimeout(absl::Milliseconds(1));
  UseEchoStreamScript();
  InMemoryStream& client = StartCall();
  client.Send("a");
  client.FailWriteAfterCancel();
  EXPECT_THAT(client.Close(), Fails(kDeadlineExceeded, "read nothing"));
}

TEST_F(CallTest, DrainEndsIdleCallsAndRejectsNewOnes) {
  UseEchoStreamScript();
  InMemoryStream& client = StartCall();
  const std::jthread drain_thread([&] { EXPECT_EQ(tracker_.Drain(absl::Minutes(1)), 0); });
  EXPECT_THAT(client.Close(), Fails(kUnavailable, "stopping"));
  EXPECT_THAT(StartCall().Close(), Fails(kUnavailable, "stopping"));
}

}  // namespace
}  // namespace tilecast::test
