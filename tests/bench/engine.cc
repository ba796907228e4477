// LocalClient::Transform as C functions, for driver/native_engine.py.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/local/local_client.h"
#include "core/codec/tensor_proto_reader.h"
#include "google/protobuf/json/json.h"
#include "tests/bench/make_pipeline.h"

namespace tilecast::bench {

// NOLINTBEGIN(misc-use-internal-linkage): the exported functions take these types.
// The arguments of a call, converted once. Each Run() plans and executes the pipeline.
struct BoundTransform {
  absl::Status Run() const {
    MemorySink sink(output);
    ABSL_ASSIGN_OR_RETURN(const ResultInfo info, client.Transform(input, pipeline, sink));
    if (info.type.shape == expected_shape) return absl::OkStatus();
    return absl::DataLossError(
        absl::StrCat("the result has the unexpected shape ", absl::StrJoin(info.type.shape, ",")));
  }

  LocalClient client;
  TensorView input;
  Pipeline pipeline;
  std::span<std::byte> output;
  Shape expected_shape;
};

struct TransformHandle {
  absl::StatusOr<BoundTransform> transform;
  std::string error;  // Owns the string that RunTransform returns.
};
// NOLINTEND(misc-use-internal-linkage)

namespace {

absl::StatusOr<BoundTransform> BindTransform(const char* request_json, const std::byte* input,
                                             std::span<std::byte> output, Shape expected_shape) {
  v1::TransformRequest request;
  ABSL_RETURN_IF_ERROR(google::protobuf::json::JsonStringToMessage(request_json, &request));
  ABSL_ASSIGN_OR_RETURN(const TensorType type, ReadTensorType(request.tensor()));
  ABSL_ASSIGN_OR_RETURN(LocalClient client, LocalClient::Create({}));
  return BoundTransform{std::move(client), TensorView(type, input), MakePipeline(request), output,
                        std::move(expected_shape)};
}

}  // namespace

extern "C" {

// `request_json` is a TransformRequest whose tensor has no values. RunTransform reports any error.
TransformHandle* CreateTransform(const char* request_json, const std::byte* input,
                                 std::byte* output, size_t output_bytes,
                                 const int64_t* output_shape, size_t output_rank) {
  return new TransformHandle{BindTransform(request_json, input, {output, output_bytes},
                                           Shape(output_shape, output_shape + output_rank))};
}

// Returns null, or an error message that is valid until the next use of `handle`.
const char* RunTransform(TransformHandle* handle) {
  const absl::Status status =
      handle->transform.ok() ? handle->transform->Run() : handle->transform.status();
  if (status.ok()) return nullptr;
  handle->error = status.ToString();
  return handle->error.c_str();
}

void DestroyTransform(TransformHandle* handle) { delete handle; }

}  // extern "C"

}  // namespace tilecast::bench
