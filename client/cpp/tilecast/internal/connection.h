// Selects a channel, creates call contexts and retries calls.

#ifndef TILECAST_INTERNAL_CONNECTION_H_
#define TILECAST_INTERNAL_CONNECTION_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "tilecast/client.h"
#include "tilecast/internal/channel.h"
#include "tilecast/internal/event_queue.h"
#include "tilecast/internal/token_source.h"

namespace tilecast::client_internal {

// Thread-safe.
class Connection {
 public:
  using Attempt = absl::FunctionRef<absl::Status(grpc::ClientContext& context)>;
  using PrepareReplay = absl::FunctionRef<bool(const absl::Status& error)>;

  explicit Connection(ClientOptions options);

  const ClientOptions& options() const { return options_; }
  // An error if the options are invalid or no event loop could start. Every call then returns it.
  const absl::Status& status() const { return status_; }

  // For use within an attempt.
  transport::ClientLoop& loop() const { return *loop_; }
  v1::TensorService::Stub& tensors() const { return *ChooseChannel().tensors; }
  v1::SpecService::Stub& specs() const { return *ChooseChannel().specs; }
  const Channel& without_health_check() const { return channels_->without_health_check; }

  bool connected() const;

  // Runs `attempt`, and replays it after UNAVAILABLE, or after UNAUTHENTICATED if the token file
  // has changed. Stops when the attempts or the time run out, or when `prepare_replay` returns
  // false.
  absl::Status Call(
      absl::Time deadline, Attempt attempt,
      PrepareReplay prepare_replay = [](const absl::Status& /*error*/) { return true; }) const;

  // Runs one attempt of a unary call. `prepare` takes a completion queue and passes it to a stub.
  template <class Response>
  absl::Status RunUnaryAttempt(auto prepare, Response& response) const;

 private:
  struct Channels {
    Channel with_health_check;  // Skips draining replicas.
    Channel without_health_check;
  };

  absl::Status Initialize();
  const Channel& ChooseChannel() const;
  absl::Status AnnotateWithAddress(const absl::Status& status) const;

  ClientOptions options_;
  absl::Status status_;
  std::unique_ptr<TokenSource> token_source_;  // Null without a token.
  std::shared_ptr<transport::ClientLoop> loop_;
  std::unique_ptr<const Channels> channels_;
};

// REQUIRES: the client did not cancel the call.
absl::Status ConvertServerStatus(const grpc::Status& status);

template <class Response>
absl::Status Connection::RunUnaryAttempt(auto prepare, Response& response) const {
  EventQueue events(*loop_);
  grpc::Status status;
  const auto call = prepare(events.queue());
  call->StartCall();
  call->Finish(&response, &status, &status);
  events.Next();
  return ConvertServerStatus(status);
}

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_CONNECTION_H_
