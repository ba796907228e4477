#include "server/grpc/transform_job.h"

#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace tilecast {
namespace {

absl::Status CheckHasTensor(const auto& request) {
  return request.has_tensor() ? absl::OkStatus()
                              : absl::InvalidArgumentError("the request has no tensor");
}

}  // namespace

void TransformJob::Reset() {
  executor_.reset();
  reader_.reset();
}

absl::Status TransformJob::Start(const v1::TransformRequest& request, const JobPolicy& policy) {
  ABSL_RETURN_IF_ERROR(OpenTensor(request));
  ABSL_RETURN_IF_ERROR(SetFormat(request));
  return StartExecutor(PlanRequest::From(request), reader_->type(), policy);
}

absl::Status TransformJob::StartValidation(const v1::ValidateRequest& request,
                                           const JobPolicy& policy) {
  if (!request.has_spec()) return absl::InvalidArgumentError("the request names no spec");
  ABSL_RETURN_IF_ERROR(OpenTensor(request));
  return StartExecutor({.input_spec = &request.spec(), .validate_only = true}, reader_->type(),
                       policy);
}

absl::Status TransformJob::StartUpload(const v1::TransformRequest& header,
                                       const JobPolicy& policy) {
  Reset();
  ABSL_RETURN_IF_ERROR(CheckHasTensor(header));
  if (HasValues(header.tensor())) {
    return absl::InvalidArgumentError("the header's tensor has values; send them as chunks");
  }
  ABSL_ASSIGN_OR_RETURN(const TensorType type, ReadTensorType(header.tensor()));
  ABSL_RETURN_IF_ERROR(SetFormat(header));
  return StartExecutor(PlanRequest::From(header), type, policy);
}

template <class Request>
absl::Status TransformJob::OpenTensor(const Request& request) {
  Reset();
  ABSL_RETURN_IF_ERROR(CheckHasTensor(request));
  ABSL_ASSIGN_OR_RETURN(reader_, TensorProtoReader::Open(request.tensor()));
  return absl::OkStatus();
}

absl::Status TransformJob::SetFormat(const v1::TransformRequest& request) {
  if (!v1::Encoding_IsValid(request.encoding())) {
    return absl::InvalidArgumentError(
        absl::StrCat("encoding has the unknown value ", static_cast<int>(request.encoding())));
  }
  format_ = {request.encoding() == v1::ENCODING_TYPED, request.pack_strings()};
  return absl::OkStatus();
}

absl::Status TransformJob::StartExecutor(const PlanRequest& request, const TensorType& input,
                                         const JobPolicy& policy) {
  if (policy.require_spec && request.input_spec == nullptr) {
    return absl::InvalidArgumentError(
        "the request names no input spec, and this server requires one (--require-spec)");
  }
  ABSL_ASSIGN_OR_RETURN(Plan plan, MakePlan(request, input, policy.catalog, policy.limits));
  const Executor::Options options = {
      .input = reader_ ? &*reader_ : nullptr,
      .max_chunk_count = format_.GetMaxChunkCount(*plan.output.dtype),
      .result_size = policy.limits.result_size};
  return executor_.emplace(std::move(plan), options).CheckStringSizes();
}

absl::Status TransformJob::AddChunk(const tensorflow::TensorProto& chunk) {
  ABSL_ASSIGN_OR_RETURN(reader_, TensorProtoReader::Open(chunk),
                        executor_->input().AnnotateNextChunk(_));
  return executor_->AddChunk(*reader_);
}

absl::StatusOr<Executor::Progress> TransformJob::RunSlice(v1::TransformResponse& response) {
  const Plan& plan = executor_->plan();
  ResponseEncoder encoder(plan, format_, response);
  ABSL_ASSIGN_OR_RETURN(const Executor::Progress progress, executor_->RunSlice(encoder));
  if (progress == Executor::Progress::kDone && plan.validate_only)
    encoder.WriteHeader(0, /*is_last=*/true);
  return progress;
}

}  // namespace tilecast
