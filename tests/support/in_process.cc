#include "tests/support/in_process.h"

#include <stdexcept>

#include "absl/status/status_macros.h"
#include "core/codec/report.h"

namespace tilecast::test {
namespace {

absl::Status RunJob(TransformJob& job, std::span<const v1::UploadRequest> chunks,
                    Outcome& outcome) {
  while (!outcome.last) {
    v1::TransformResponse response;
    ABSL_ASSIGN_OR_RETURN(const Executor::Progress progress, job.RunSlice(response));
    if (response.has_shape()) outcome.Add(Reparse(response));
    if (progress == Executor::Progress::kFailedCheck) {
      return AttachReport(job.executor().failure().status, job.executor().failure().report);
    }
    if (progress != Executor::Progress::kNeedsInput) continue;
    ABSL_RETURN_IF_ERROR(chunks.empty() ? job.CloseInput() : job.AddChunk(chunks.front().chunk()));
    if (!chunks.empty()) chunks = chunks.subspan(1);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Registry>> OpenRegistry(const std::string& path,
                                                       const Limits& limits) {
  return Registry::Open(path, limits);
}

absl::StatusOr<int64_t> Register(Registry& registry,
                                 const tensorflow::BoundedTensorSpecProto& spec) {
  ABSL_ASSIGN_OR_RETURN(const Spec compiled, registry.Compile(spec));
  return registry.Register(compiled);
}

void AddToCatalog(const tensorflow::BoundedTensorSpecProto& spec, CatalogSnapshot& catalog) {
  auto compiled = std::make_shared<Spec>(Spec::Compile(spec, kDefaultSpecSizeLimit).value());
  compiled->version = 1;
  catalog = catalog.WithVersion(compiled);
}

Outcome RunTransform(const v1::TransformRequest& request, const JobPolicy& policy) {
  TransformJob job;
  Outcome outcome;
  const absl::Status status = job.Start(request, policy);
  outcome.End(status.ok() ? RunJob(job, {}, outcome) : status);
  return outcome;
}

Outcome RunUpload(std::span<const v1::UploadRequest> messages, const JobPolicy& policy) {
  TransformJob job;
  Outcome outcome;
  const absl::Status status = job.StartUpload(messages.front().header(), policy);
  outcome.End(status.ok() ? RunJob(job, messages.subspan(1), outcome) : status);
  return outcome;
}

v1::TransformResponse Reparse(const v1::TransformResponse& response) {
  v1::TransformResponse parsed;
  if (!parsed.ParseFromString(response.SerializeAsString())) {
    throw std::runtime_error("a response does not parse");
  }
  return parsed;
}

}  // namespace tilecast::test
