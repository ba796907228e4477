#include "server/grpc/spec_refresher.h"

#include <algorithm>
#include <utility>

#include "boost/asio/post.hpp"
#include "server/call/call_runtime.h"

namespace tilecast {

bool SpecRefresher::IsUnknown(std::string_view name, int64_t version) const {
  return !name.empty() && absl::IsNotFound(registry_.GetSnapshot().Find(name, version).status());
}

bool SpecRefresher::NamesUnknownSpec(const v1::SpecRef& spec) const {
  return IsUnknown(spec.name(), spec.version());
}

bool SpecRefresher::NamesUnknownSpec(const v1::TransformRequest& request) const {
  return NamesUnknownSpec(request.input_spec()) || NamesUnknownSpec(request.output_spec()) ||
         std::ranges::any_of(request.ops(),
                             [&](const v1::Op& op) { return NamesUnknownSpec(op.clip().spec()); });
}

bool SpecRefresher::NamesUnknownSpec(const v1::UploadRequest& request) const {
  return NamesUnknownSpec(request.header());
}

bool SpecRefresher::NamesUnknownSpec(const v1::BatchRequest& request) const {
  return std::ranges::any_of(
      request.items(), [&](const v1::TransformRequest& item) { return NamesUnknownSpec(item); });
}

bool SpecRefresher::NamesUnknownSpec(const v1::ValidateRequest& request) const {
  return NamesUnknownSpec(request.spec());
}

bool SpecRefresher::NamesUnknownSpec(const v1::GetSpecRequest& request) const {
  return IsUnknown(request.name(), request.version());
}

void SpecRefresher::StartRefresh(CallContext::Resumer resume) const {
  const Registry::Clock::time_point arrival_time = Registry::Clock::now();
  boost::asio::post(runtime_.blocking_pool,
                    [&registry = registry_, arrival_time, resume = std::move(resume)] {
                      registry.RefreshIfOlderThan(arrival_time);
                      resume();
                    });
}

}  // namespace tilecast
