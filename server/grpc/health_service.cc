#include "server/grpc/health_service.h"

#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>

#include "core/base/text.h"
#include "grpc/health/v1/health.pb.h"
#include "server/call/unary_handler.h"

namespace tilecast {
namespace {

using google::protobuf::Arena;
using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;
using ServingStatus = HealthCheckResponse::ServingStatus;

ServingStatus GetServingStatus(const HealthState& state, const ServiceTable& services,
                               std::string_view service_name) {
  if (!service_name.empty() && !std::ranges::contains(services.service_names(), service_name)) {
    return HealthCheckResponse::SERVICE_UNKNOWN;
  }
  return state.IsServing() ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING;
}

class HealthWatchHandler final : public TypedHandler<HealthCheckRequest> {
 public:
  HealthWatchHandler(const CallContext& context, HealthState& state, const ServiceTable& services)
      : context_(context), state_(state), services_(services) {
    state_.AddWatcher(context_);
  }
  HealthWatchHandler(const HealthWatchHandler&) = delete;
  HealthWatchHandler& operator=(const HealthWatchHandler&) = delete;
  ~HealthWatchHandler() override { state_.RemoveWatcher(context_); }

  absl::StatusOr<StepResult> RunStep(Arena& arena) override {
    auto* reply = Arena::Create<HealthCheckResponse>(&arena);
    reply->set_status(GetServingStatus(state_, services_, service_name_));
    const bool has_changed = std::exchange(last_sent_status_, reply->status()) != reply->status();
    return StepResult{has_changed ? reply : nullptr, NextAction::kAwaitResume};
  }

 private:
  absl::Status Accept(HealthCheckRequest& request) override {
    service_name_ = request.service();
    return absl::OkStatus();
  }

  const CallContext& context_;
  HealthState& state_;
  const ServiceTable& services_;
  std::string_view service_name_;  // Points into the request.
  ServingStatus last_sent_status_ = HealthCheckResponse::UNKNOWN;
};

}  // namespace

bool HealthState::IsServing() const {
  const absl::MutexLock lock(mutex_);
  return is_serving_;
}

void HealthState::SetNotServing() {
  absl::ReleasableMutexLock lock(mutex_);
  is_serving_ = false;
  const auto watchers = std::exchange(watchers_, {});
  lock.Release();
  for (const auto& [context, resume] : watchers) resume();
}

void HealthState::AddWatcher(const CallContext& context) {
  const absl::MutexLock lock(mutex_);
  watchers_.emplace(&context, context.CreateResumer());
}

void HealthState::RemoveWatcher(const CallContext& context) {
  const absl::MutexLock lock(mutex_);
  watchers_.erase(&context);
}

Service CreateHealthService(HealthState& state, const ServiceTable& services) {
  using grpc::health::v1::HealthListRequest;
  using grpc::health::v1::HealthListResponse;
  const auto check = [&](const HealthCheckRequest& request, HealthCheckResponse& response) {
    response.set_status(GetServingStatus(state, services, request.service()));
    if (response.status() != HealthCheckResponse::SERVICE_UNKNOWN) return absl::OkStatus();
    return absl::NotFoundError("there is no service " + QuoteText(request.service()));
  };
  const auto list = [&](const HealthListRequest& /*request*/, HealthListResponse& response) {
    const ServingStatus status = GetServingStatus(state, services, "");
    (*response.mutable_statuses())[""].set_status(status);
    for (const std::string_view name : services.service_names()) {
      (*response.mutable_statuses())[name].set_status(status);
    }
    return absl::OkStatus();
  };
  const auto create_watch_handler = [&](const CallContext& context) {
    return std::make_unique<HealthWatchHandler>(context, state, services);
  };
  return {
      .descriptor = HealthCheckRequest::descriptor()->file()->service(0),
      .methods = {{"Check", Role::kAnyone,
                   CreateUnaryHandlerFactory<HealthCheckRequest, HealthCheckResponse>(check)},
                  {"List", Role::kAnyone,
                   CreateUnaryHandlerFactory<HealthListRequest, HealthListResponse>(list)},
                  {"Watch", Role::kAnyone, create_watch_handler}},
      .is_probe = true,
  };
}

}  // namespace tilecast
