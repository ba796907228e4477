// A Stream whose client is the test's thread.

#ifndef TILECAST_TESTS_UNIT_IN_MEMORY_STREAM_H_
#define TILECAST_TESTS_UNIT_IN_MEMORY_STREAM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/log/check.h"
#include "absl/synchronization/mutex.h"
#include "google/protobuf/wrappers.pb.h"
#include "server/call/stream.h"

namespace tilecast::test {

// Carries StringValue messages, encoded as their `value`. It checks the preconditions of Stream.
class InMemoryStream final : public Stream {
 public:
  using Message = google::protobuf::Message;
  using StringValue = google::protobuf::StringValue;

  static constexpr absl::Time kDeadline = absl::FromUnixSeconds(4'000'000'000);

  // The client's side. Each function first waits for the matching operation of the call.

  void Send(std::string request) {
    Await([&] { return std::exchange(is_reading_, false); });
    if (request_.empty()) request_ = std::move(request);
    NotifyReadDone(true);
  }

  void HalfClose() {
    Await([&] { return std::exchange(is_reading_, false); });
    NotifyReadDone(false);
  }

  std::string Receive() {
    std::string reply;
    bool is_last = false;
    Await([&] {
      if (!pending_reply_) return false;
      reply = *std::exchange(pending_reply_, std::nullopt);
      is_last = status_.has_value();
      return true;
    });
    if (!is_last) NotifyWriteDone(true);
    return reply;
  }

  void CancelByClient() { NotifyCancelled(); }

  // Fails the pending write, once the call has cancelled the stream.
  void FailWriteAfterCancel() {
    Await([&] { return is_cancelled_ && std::exchange(pending_reply_, std::nullopt); });
    NotifyWriteDone(false);
  }

  // Returns the final status. The stream may be destroyed by then.
  absl::Status Close() {
    bool was_reading = false;
    Await([&] {
      was_reading = is_reading_;
      return status_.has_value();
    });
    absl::Status status = *status_;
    if (was_reading) NotifyReadDone(false);
    NotifyDone();
    return status;
  }

  // The call's side.

  void StartRead() override {
    const absl::MutexLock lock(mutex_);
    CHECK(!std::exchange(is_reading_, true));
    changed_.SignalAll();
  }
  void StartReadHalfClose() override { StartRead(); }
  int64_t GetRequestSize() const override { return std::ssize(request_); }
  absl::StatusOr<int64_t> EstimateRequestMemory(const Message& /*prototype*/) override {
    return 2 * GetRequestSize();
  }
  absl::Status DecodeRequest(Message& request) override {
    static_cast<StringValue&>(request).set_value(std::exchange(request_, ""));
    return absl::OkStatus();
  }
  void DiscardRequest() override { request_.clear(); }

  absl::StatusOr<int64_t> EncodeReply(const Message& reply) override {
    queued_reply_ = static_cast<const StringValue&>(reply).value();
    return std::ssize(*queued_reply_);
  }
  void StartWrite() override { Write(TakeQueuedReply(), std::nullopt); }
  void StartWriteAndFinish() override { Write(TakeQueuedReply(), absl::OkStatus()); }
  void Finish(const absl::Status& status) override { Write(std::nullopt, status); }

  void Cancel() override {
    const absl::MutexLock lock(mutex_);
    is_cancelled_ = true;
    changed_.SignalAll();
  }
  absl::Time GetDeadline() const override { return kDeadline; }
  std::string GetPeer() const override { return "memory"; }
  std::optional<std::string> FindMetadata(std::string_view key) const override {
    return key == "trace-id" ? std::optional("7") : std::nullopt;
  }

 private:
  std::optional<std::string> TakeQueuedReply() {
    CHECK(queued_reply_.has_value());
    return std::exchange(queued_reply_, std::nullopt);
  }

  void Write(std::optional<std::string> reply, std::optional<absl::Status> status) {
    const absl::MutexLock lock(mutex_);
    CHECK(!pending_reply_ && !status_);
    pending_reply_ = std::move(reply);
    status_ = std::move(status);
    changed_.SignalAll();
  }

  // Calls `try_complete` with the mutex held, until it returns true.
  void Await(absl::FunctionRef<bool()> try_complete) {
    const absl::MutexLock lock(mutex_);
    while (!try_complete()) {
      CHECK(!changed_.WaitWithTimeout(&mutex_, absl::Minutes(1))) << "the call made no progress";
    }
  }

  std::string request_;  // The client writes it only while a read is pending.
  std::optional<std::string> queued_reply_;

  absl::Mutex mutex_;  // Guards the members below.
  absl::CondVar changed_;
  bool is_reading_ = false;
  bool is_cancelled_ = false;
  std::optional<std::string> pending_reply_;
  std::optional<absl::Status> status_;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_UNIT_IN_MEMORY_STREAM_H_
