// Lets a request use a spec that another replica has only just registered.

#ifndef TILECAST_SERVER_GRPC_SPEC_REFRESHER_H_
#define TILECAST_SERVER_GRPC_SPEC_REFRESHER_H_

#include <cstdint>
#include <string_view>

#include "server/call/call_context.h"
#include "server/registry/registry.h"
#include "tilecast/v1/spec_service.pb.h"
#include "tilecast/v1/tensor_service.pb.h"

namespace tilecast {

struct CallRuntime;

// Implements Handler::DeferRequest for requests that name specs. Thread-safe.
class SpecRefresher {
 public:
  // Both arguments outlive the refresher.
  SpecRefresher(Registry& registry, CallRuntime& runtime)
      : registry_(registry), runtime_(runtime) {}

  // If the registry is shared and its catalog lacks a spec or version that `request` names, starts
  // a refresh that resumes `context` when it ends, and returns true.
  template <class Request>
  bool RefreshIfUnknown(const Request& request, const CallContext& context) const {
    if (!registry_.is_shared() || !NamesUnknownSpec(request)) return false;
    StartRefresh(context.CreateResumer());
    return true;
  }

 private:
  bool IsUnknown(std::string_view name, int64_t version) const;
  bool NamesUnknownSpec(const v1::SpecRef& spec) const;
  bool NamesUnknownSpec(const v1::TransformRequest& request) const;
  bool NamesUnknownSpec(const v1::UploadRequest& request) const;
  bool NamesUnknownSpec(const v1::BatchRequest& request) const;
  bool NamesUnknownSpec(const v1::ValidateRequest& request) const;
  bool NamesUnknownSpec(const v1::GetSpecRequest& request) const;

  void StartRefresh(CallContext::Resumer resume) const;

  Registry& registry_;
  CallRuntime& runtime_;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_SPEC_REFRESHER_H_
