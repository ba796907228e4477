#include "server/grpc/reflection_service.h"

#include <algorithm>
#include <memory>
#include <string_view>
#include <vector>

#include "google/protobuf/descriptor.pb.h"
#include "grpc/reflection/v1/reflection.pb.h"

namespace tilecast {
namespace {

using google::protobuf::Arena;
using google::protobuf::DescriptorPool;
using google::protobuf::FileDescriptor;
using grpc::reflection::v1::ServerReflectionRequest;
using grpc::reflection::v1::ServerReflectionResponse;

void AddFileWithImports(const FileDescriptor& root_file, ServerReflectionResponse& reply) {
  std::vector files = {&root_file};
  for (size_t next = 0; next < files.size(); ++next) {
    const FileDescriptor& file = *files[next];
    google::protobuf::FileDescriptorProto proto;
    file.CopyTo(&proto);
    reply.mutable_file_descriptor_response()->add_file_descriptor_proto(proto.SerializeAsString());
    for (int i = 0; i < file.dependency_count(); ++i) {
      if (!std::ranges::contains(files, file.dependency(i))) files.push_back(file.dependency(i));
    }
  }
}

void FillReflectionResponse(const ServerReflectionRequest& request, const ServiceTable& services,
                            ServerReflectionResponse& reply) {
  const DescriptorPool& pool = *DescriptorPool::generated_pool();
  reply.set_valid_host(request.host());
  *reply.mutable_original_request() = request;
  const FileDescriptor* file =
      request.has_file_by_filename()
          ? pool.FindFileByName(request.file_by_filename())
          : pool.FindFileContainingSymbol(request.file_containing_symbol());
  if (file) {
    AddFileWithImports(*file, reply);
  } else if (request.has_list_services()) {
    for (const std::string_view name : services.service_names()) {
      reply.mutable_list_services_response()->add_service()->set_name(name);
    }
  } else if (pool.FindMessageTypeByName(request.all_extension_numbers_of_type())) {
    reply.mutable_all_extension_numbers_response()->set_base_type_name(
        request.all_extension_numbers_of_type());
  } else {
    reply.mutable_error_response()->set_error_code(static_cast<int>(absl::StatusCode::kNotFound));
    reply.mutable_error_response()->set_error_message("not found");
  }
}

class ReflectionHandler final : public TypedHandler<ServerReflectionRequest> {
 public:
  explicit ReflectionHandler(const ServiceTable& services) : services_(services) {}

  absl::Status OnHalfClose() override {
    request_ = nullptr;
    return absl::OkStatus();
  }

  absl::StatusOr<StepResult> RunStep(Arena& arena) override {
    if (!request_) return StepResult{nullptr, NextAction::kFinish};
    auto* reply = Arena::Create<ServerReflectionResponse>(&arena);
    FillReflectionResponse(*request_, services_, *reply);
    return StepResult{reply, NextAction::kReadRequest};
  }

  bool is_idle() const override { return true; }

 private:
  absl::Status Accept(ServerReflectionRequest& request) override {
    request_ = &request;
    return absl::OkStatus();
  }

  const ServiceTable& services_;
  const ServerReflectionRequest* request_ = nullptr;
};

}  // namespace

Service CreateReflectionService(const ServiceTable& services) {
  const auto create_handler = [&](const CallContext& /*context*/) {
    return std::make_unique<ReflectionHandler>(services);
  };
  return {
      .descriptor = ServerReflectionRequest::descriptor()->file()->service(0),
      .methods = {{"ServerReflectionInfo", Role::kUser, create_handler}},
      .is_probe = true,
      .alias = "grpc.reflection.v1alpha.ServerReflection",
  };
}

}  // namespace tilecast
