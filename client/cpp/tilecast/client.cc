#include "tilecast/client.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/time/clock.h"
#include "tilecast/internal/connection.h"
#include "tilecast/internal/tensor_call.h"

namespace tilecast {

using client_internal::TensorCall;

Client::Client(ClientOptions options)
    : connection_(std::make_shared<client_internal::Connection>(std::move(options))) {}

Client Client::WithDeadline(absl::Time deadline) const {
  Client copy = *this;
  copy.deadline_ = std::min(deadline_, deadline);
  return copy;
}

absl::Time Client::ComputeDeadline() const {
  return std::min(deadline_, absl::Now() + connection_->options().timeout);
}

bool Client::connected() const { return connection_->connected(); }

absl::StatusOr<ResultInfo> Client::Transform(const TensorSource& input, const Pipeline& pipeline,
                                             TensorSink& output) const {
  return TensorCall(*connection_, ComputeDeadline(), input, pipeline).Transform(&output);
}

absl::StatusOr<Tensor> Client::Transform(const TensorSource& input,
                                         const Pipeline& pipeline) const {
  TensorBuilder builder;
  ABSL_RETURN_IF_ERROR(Transform(input, pipeline, builder).status());
  return builder.Take();
}

absl::StatusOr<Tensor> Client::Tile(const TensorSource& input, const Shape& multiples) const {
  return Transform(input, Pipeline().Tile(multiples));
}

absl::StatusOr<Tensor> Client::Cast(const TensorSource& input, tensorflow::DataType dtype,
                                    CastOptions options) const {
  return Transform(input, Pipeline().Cast(dtype, options));
}

absl::StatusOr<ResultInfo> Client::DryRun(const TensorSource& input,
                                          const Pipeline& pipeline) const {
  return TensorCall(*connection_, ComputeDeadline(), input, pipeline).Transform(nullptr);
}

absl::StatusOr<v1::ValidateResponse> Client::Validate(const TensorSource& input,
                                                      const SpecName& spec) const {
  return TensorCall(*connection_, ComputeDeadline(), input, Pipeline().CheckInput(spec)).Validate();
}

}  // namespace tilecast
