#include "server/grpc/spec_service.h"

#include <algorithm>
#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/tensor/buffer.h"
#include "server/call/unary_handler.h"
#include "spdlog/spdlog.h"
#include "tilecast/v1/spec_service.pb.h"

namespace tilecast {
namespace {

enum class Access : uint8_t { kReads, kWrites };

// ListSpecs truncates a page to fit this size. GetSpec shares the bounds with the registry.
int64_t EstimateRequestMemory(const google::protobuf::Message& /*request*/,
                              const Limits& /*limits*/) {
  return kChunkBytes / 2;
}

// Bounds are copied as they are converted, broadcast, stored and read back.
int64_t EstimateRequestMemory(const v1::RegisterSpecRequest& request, const Limits& limits) {
  constexpr int64_t kCopyCount = 12;
  const int64_t size = Spec::EstimateBoundsBytes(request.spec());
  return kChunkBytes / 2 + (size <= limits.spec_size.value ? kCopyCount * size : 0);
}

template <class Request, class Response>
class SpecHandler final : public UnaryHandler<Request, Response> {
 public:
  using Implementation = absl::Status (*)(Registry&, const Request&, Response&);

  SpecHandler(Registry& registry, const SpecRefresher& spec_refresher,
              Implementation implementation, Access access, const CallContext& context)
      : UnaryHandler<Request, Response>(std::bind_front(implementation, std::ref(registry))),
        limits_(registry.limits()),
        spec_refresher_(spec_refresher),
        access_(access),
        context_(context) {}

  bool DeferRequest(const google::protobuf::Message& request) override {
    if constexpr (std::same_as<Request, v1::GetSpecRequest>) {
      return spec_refresher_.RefreshIfUnknown(static_cast<const Request&>(request), context_);
    }
    return false;
  }

  int64_t EstimateMemory() const override {
    return this->request() ? EstimateRequestMemory(*this->request(), limits_) : 0;
  }

  bool is_blocking() const override { return access_ == Access::kWrites; }

 private:
  const Limits& limits_;
  const SpecRefresher& spec_refresher_;
  const Access access_;
  const CallContext& context_;
};

absl::Status RegisterSpec(Registry& registry, const v1::RegisterSpecRequest& request,
                          v1::SpecSummary& response) {
  ABSL_ASSIGN_OR_RETURN(const Spec spec, registry.Compile(request.spec()));
  ABSL_ASSIGN_OR_RETURN(const int64_t version, registry.Register(spec));
  spdlog::info("spec {} is at version {}", QuoteText(spec.proto.name()), version);
  response = spec.Summarize();
  response.set_version(version);
  return absl::OkStatus();
}

absl::Status GetSpec(Registry& registry, const v1::GetSpecRequest& request, v1::Spec& response) {
  ABSL_ASSIGN_OR_RETURN(const SpecPtr spec,
                        registry.GetSnapshot().Find(request.name(), request.version()));
  response = spec->ToMessage();
  return absl::OkStatus();
}

absl::Status ListSpecs(Registry& registry, const v1::ListSpecsRequest& request,
                       v1::ListSpecsResponse& response) {
  constexpr int kDefaultPageSize = 100;
  constexpr int kMaxPageSize = 1000;
  if (request.page_size() < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("page_size ", request.page_size(), " is negative"));
  }
  constexpr std::string_view kTokenPrefix =
      "after:";  // Followed by the last name of the previous page.
  std::string token(kTokenPrefix);
  if (!request.page_token().empty() &&
      !(absl::WebSafeBase64Unescape(request.page_token(), &token) &&
        token.starts_with(kTokenPrefix))) {
    return absl::InvalidArgumentError("page_token is not one that ListSpecs returned");
  }
  const int size =
      request.page_size() == 0 ? kDefaultPageSize : std::min(request.page_size(), kMaxPageSize);
  int64_t bytes = 0;
  for (const SpecPtr& spec :
       registry.GetSnapshot().ListLatest(token.substr(kTokenPrefix.size()), size + 1)) {
    if (response.specs_size() == size || bytes > kChunkBytes / 4) {
      response.set_next_page_token(
          absl::WebSafeBase64Escape(absl::StrCat(kTokenPrefix, response.specs().rbegin()->name())));
      break;
    }
    const v1::SpecSummary& summary = *response.add_specs() = spec->Summarize();
    bytes += static_cast<int64_t>(summary.ByteSizeLong());
  }
  return absl::OkStatus();
}

absl::Status DeleteSpec(Registry& registry, const v1::DeleteSpecRequest& request,
                        v1::DeleteSpecResponse& /*response*/) {
  ABSL_RETURN_IF_ERROR(registry.Delete(request.name()));
  spdlog::info("spec {} is deleted", QuoteText(request.name()));
  return absl::OkStatus();
}

}  // namespace

Service CreateSpecService(Registry& registry, const SpecRefresher& spec_refresher) {
  const auto create_factory =
      [&]<class Request, class Response>(
          absl::Status (*implementation)(Registry&, const Request&, Response&),
          Access access) -> HandlerFactory {
    return [&registry, &spec_refresher, implementation, access](const CallContext& context) {
      return std::make_unique<SpecHandler<Request, Response>>(registry, spec_refresher,
                                                              implementation, access, context);
    };
  };
  return {
      .descriptor = v1::Spec::descriptor()->file()->service(0),
      .methods = {{"GetSpec", Role::kUser, create_factory(GetSpec, Access::kReads)},
                  {"ListSpecs", Role::kUser, create_factory(ListSpecs, Access::kReads)},
                  {"RegisterSpec", Role::kAdmin, create_factory(RegisterSpec, Access::kWrites)},
                  {"DeleteSpec", Role::kAdmin, create_factory(DeleteSpec, Access::kWrites)}},
  };
}

}  // namespace tilecast
