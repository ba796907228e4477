#include "tilecast/internal/connection.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "absl/random/random.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/base/text.h"
#include "core/codec/report.h"
#include "core/transport/grpc_status.h"
#include "tilecast/internal/credentials.h"

namespace tilecast::client_internal {
namespace {

constexpr absl::Duration kMaxBackoff = absl::Seconds(2);

}  // namespace

Connection::Connection(ClientOptions options) : options_(std::move(options)) {
  status_ = Initialize();
}

absl::Status Connection::Initialize() {
  ABSL_ASSIGN_OR_RETURN(token_source_, TokenSource::Create(options_));
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<grpc::ChannelCredentials> credentials,
                        LoadChannelCredentials(options_));
  try {
    loop_ = transport::ClientLoop::Acquire();
  } catch (const std::runtime_error& error) {
    return absl::ResourceExhaustedError(absl::StrCat("cannot start a client: ", error.what()));
  }
  channels_ =
      std::make_unique<Channels>(Channel(options_, credentials, *loop_, /*check_health=*/true),
                                 Channel(options_, credentials, *loop_, /*check_health=*/false));
  return absl::OkStatus();
}

// Calls are sent even if no replica is healthy: a server still answers during its drain delay, and
// a proxy that forwarded one replica's health status has other replicas.
const Channel& Connection::ChooseChannel() const {
  const bool none_healthy = channels_->with_health_check.state() == GRPC_CHANNEL_TRANSIENT_FAILURE;
  return none_healthy ? channels_->without_health_check : channels_->with_health_check;
}

bool Connection::connected() const {
  return status_.ok() && (channels_->with_health_check.state() == GRPC_CHANNEL_READY ||
                          channels_->without_health_check.state() == GRPC_CHANNEL_READY);
}

absl::Status Connection::Call(absl::Time deadline, Attempt attempt,
                              PrepareReplay prepare_replay) const {
  ABSL_RETURN_IF_ERROR(status_);
  absl::Duration backoff = options_.backoff;
  for (int attempts = 1;; ++attempts) {
    grpc::ClientContext context;
    if (deadline != absl::InfiniteFuture()) context.set_deadline(absl::ToChronoTime(deadline));
    const std::string authorization = token_source_ ? token_source_->GetAuthorization() : "";
    if (token_source_) context.AddMetadata("authorization", authorization);
    loop_->PollPendingEvents();
    const absl::Status status = attempt(context);
    const bool token_rotated = absl::IsUnauthenticated(status) && token_source_ &&
                               token_source_->ReloadAuthorization() != authorization;
    if (token_rotated && prepare_replay(status)) continue;
    if (!absl::IsUnavailable(status)) return AnnotateWithAddress(status);

    // Jitter spreads out the retries of many clients after a restart.
    const absl::Duration delay = backoff * absl::Uniform(absl::BitGen(), 0.8, 1.2);
    if (attempts >= options_.attempts || absl::Now() + delay >= deadline ||
        !prepare_replay(status)) {
      return AnnotateWithAddress(status);
    }
    loop_->Wait([&] { absl::SleepFor(delay); });  // The loop reconnects meanwhile.
    backoff = std::min(2 * backoff, kMaxBackoff);
  }
}

absl::Status Connection::AnnotateWithAddress(const absl::Status& status) const {
  if (!absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status)) return status;
  std::string context =
      absl::StrCat(connected() ? "" : "cannot reach ", "the server at ", options_.address);
  if (const auto cause = DiagnoseConnectFailure(status.message(), options_.tls.has_value())) {
    absl::StrAppend(&context, " (", *cause, ")");
  }
  return AnnotateStatus(context, status);
}

absl::Status ConvertServerStatus(const grpc::Status& status) {
  // gRPC cancels the calls that reach a server just as it shuts down.
  if (status.error_code() == grpc::StatusCode::CANCELLED) {
    return absl::UnavailableError("the call was cancelled, as happens during a shutdown");
  }
  // A proxy resets the streams of a replica that dies, and gRPC those that exceed its memory quota.
  if ((status.error_code() == grpc::INTERNAL || status.error_code() == grpc::RESOURCE_EXHAUSTED) &&
      absl::StrContains(status.error_message(), "RST_STREAM")) {
    return absl::UnavailableError(status.error_message());
  }
  return FromGrpcStatus(status);
}

}  // namespace tilecast::client_internal
