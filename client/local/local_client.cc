#include "client/local/local_client.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "core/codec/report.h"
#include "core/engine/executor.h"
#include "core/spec/spec_loader.h"
#include "tilecast/internal/verdict.h"

namespace tilecast {
namespace {

// Passes a source that is not in memory to an executor, one chunk at a time.
class ChunkFeeder {
 public:
  explicit ChunkFeeder(const TensorSource& source) : source_(source) {}

  absl::Status Feed(Executor& executor) {
    const TensorType& type = source_.type();
    const int64_t begin = executor.input().end();
    const int64_t count = std::min(type.count - begin, kChunkBytes / type.dtype->size());
    if (count == 0) return executor.CloseInput();
    if (begin == 0) buffer_ = Buffer(count * type.dtype->size());
    ABSL_RETURN_IF_ERROR(source_.Read(begin, count, buffer_.data()));
    return executor.AddChunk(
        chunk_.emplace(TensorType{type.dtype, {count}, count}, buffer_.data()));
  }

 private:
  const TensorSource& source_;
  Buffer buffer_;
  std::optional<ArrayReader> chunk_;
};

}  // namespace

absl::StatusOr<LocalClient> LocalClient::Create(std::span<const std::filesystem::path> spec_paths) {
  LocalClient client;
  ABSL_ASSIGN_OR_RETURN(
      std::vector<Spec> specs,
      LoadSpecFiles(
          spec_paths, [](const auto& proto) { return Spec::Compile(proto, kDefaultSpecSizeLimit); },
          [&](std::string_view warning) { client.warnings_.emplace_back(warning); }));
  ABSL_ASSIGN_OR_RETURN(client.catalog_, CatalogSnapshot::FromSpecs(std::move(specs)));
  return client;
}

absl::StatusOr<ResultInfo> LocalClient::Run(const TensorSource& input, const PlanRequest& request,
                                            TensorSink& output) const {
  ABSL_ASSIGN_OR_RETURN(Plan plan, MakePlan(request, input.type(), catalog_, limits_));
  const ArrayReader whole(input.type(), input.data());
  ChunkFeeder feeder(input);
  Executor executor(std::move(plan), {.input = input.data() != nullptr ? &whole : nullptr,
                                      .result_size = limits_.result_size});
  ABSL_RETURN_IF_ERROR(executor.CheckStringSizes());
  while (true) {
    ABSL_ASSIGN_OR_RETURN(const Executor::Progress progress, executor.RunSlice(output));
    switch (progress) {
      case Executor::Progress::kWorking: break;
      case Executor::Progress::kNeedsInput: ABSL_RETURN_IF_ERROR(feeder.Feed(executor)); break;
      case Executor::Progress::kFailedCheck:
        return AttachReport(executor.failure().status, executor.failure().report);
      case Executor::Progress::kDone:
        return ResultInfo{executor.plan().output, executor.plan().input_spec_version,
                          executor.plan().output_spec_version};
    }
  }
}

absl::StatusOr<ResultInfo> LocalClient::Transform(const TensorSource& input,
                                                  const Pipeline& pipeline,
                                                  TensorSink& output) const {
  return Run(input, PlanRequest::From(pipeline.request()), output);
}

absl::StatusOr<ResultInfo> LocalClient::DryRun(const TensorSource& input,
                                               const Pipeline& pipeline) const {
  PlanRequest request = PlanRequest::From(pipeline.request());
  request.validate_only = true;
  MemorySink unused({});
  return Run(input, request, unused);
}

absl::StatusOr<v1::ValidateResponse> LocalClient::Validate(const TensorSource& input,
                                                           const SpecName& spec) const {
  return client_internal::ToValidateResponse(DryRun(input, Pipeline().CheckInput(spec)));
}

absl::StatusOr<v1::Spec> LocalClient::GetSpec(std::string_view name, int64_t version) const {
  ABSL_ASSIGN_OR_RETURN(const SpecPtr spec, catalog_.Find(name, version));
  return spec->ToMessage();
}

absl::StatusOr<std::vector<v1::SpecSummary>> LocalClient::ListSpecs() const {
  std::vector<v1::SpecSummary> summaries;
  for (const SpecPtr& spec : catalog_.ListLatest("", catalog_.name_count())) {
    summaries.push_back(spec->Summarize());
  }
  return summaries;
}

}  // namespace tilecast
