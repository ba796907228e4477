// The C++ client of a tilecast server.

#ifndef TILECAST_CLIENT_H_
#define TILECAST_CLIENT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/codec/report.h"
#include "tilecast/pipeline.h"
#include "tilecast/sink.h"
#include "tilecast/source.h"
#include "tilecast/tensor.h"
#include "tilecast/v1/spec_service.pb.h"

namespace tilecast {

namespace client_internal {
class Connection;
}  // namespace client_internal

// The files are PEM, and each field may be empty.
struct TlsOptions {
  std::string ca;    // Trusted CA certificates, which replace the system's.
  std::string cert;  // With `key`, for mutual TLS.
  std::string key;
  std::string server_name;  // On the server's certificate, if that is not the address's host.
};

struct ClientOptions {
  // HOST:PORT, unix:PATH, or any other gRPC target. Calls are spread over all its addresses.
  std::string address = "127.0.0.1:50051";
  // For each call, its replays included.
  absl::Duration timeout = absl::InfiniteDuration();
  // The maximum number of attempts while a call fails with UNAVAILABLE.
  int attempts = 6;
  // The delay before the first replay. It then doubles, up to two seconds.
  absl::Duration backoff = absl::Milliseconds(50);

  // Plaintext if absent.
  std::optional<TlsOptions> tls;
  // A bearer token, or a file that holds one. The file is reread after a rotation.
  std::string token;
  std::string token_file;
  // Lets a token go to another machine without TLS, as in a service mesh.
  bool insecure = false;
};

// The metadata of a result.
struct ResultInfo {
  TensorType type;
  int64_t input_spec_version = 0;  // The versions that were checked, or 0.
  int64_t output_spec_version = 0;
};

// Connects on first use. Thread-safe; copies share the connection.
//
// Calls block, and do not access their arguments after they return. They fail with the server's
// status, from which GetReport() takes the details of a failed check, or with DATA_LOSS if a reply
// is not a complete result.
class Client {
 public:
  // Reads the files that `options` name. If `options` are invalid, every call is INVALID_ARGUMENT.
  explicit Client(ClientOptions options = {});

  // A copy whose calls also end at `deadline`.
  Client WithDeadline(absl::Time deadline) const;

  // One tensor of any size.
  absl::StatusOr<Tensor> Transform(const TensorSource& input, const Pipeline& pipeline) const;
  absl::StatusOr<ResultInfo> Transform(const TensorSource& input, const Pipeline& pipeline,
                                       TensorSink& output) const;
  absl::StatusOr<Tensor> Tile(const TensorSource& input, const Shape& multiples) const;
  absl::StatusOr<Tensor> Cast(const TensorSource& input, tensorflow::DataType dtype,
                              CastOptions options = {}) const;

  // Runs every check of `pipeline` to the end, but fetches no values.
  absl::StatusOr<ResultInfo> DryRun(const TensorSource& input, const Pipeline& pipeline) const;

  // A tensor that violates the spec is an OK reply with `valid` false.
  absl::StatusOr<v1::ValidateResponse> Validate(const TensorSource& input,
                                                const SpecName& spec) const;

  // Many small tensors on one stream. An item that fails does not stop the others. `on_result`
  // runs once per item, in order, on this thread; if the call fails, the rest have no result.
  using OnResult = absl::FunctionRef<void(size_t index, absl::StatusOr<Tensor> result)>;
  absl::Status TransformBatch(std::span<const TensorView> inputs, const Pipeline& pipeline,
                              OnResult on_result) const;
  absl::StatusOr<std::vector<absl::StatusOr<Tensor>>> TransformBatch(
      std::span<const TensorView> inputs, const Pipeline& pipeline) const;

  absl::StatusOr<v1::SpecSummary> RegisterSpec(
      const tensorflow::BoundedTensorSpecProto& spec) const;
  absl::StatusOr<v1::Spec> GetSpec(std::string_view name, int64_t version = 0) const;
  absl::StatusOr<std::vector<v1::SpecSummary>> ListSpecs() const;  // All pages.
  // Replayed only if it is known to have had no effect. It may have taken effect after
  // DEADLINE_EXCEEDED, or after an UNAVAILABLE whose message says so.
  absl::Status DeleteSpec(std::string_view name) const;

  // OK if the server's health status is SERVING.
  absl::Status Health() const;

  // Whether the connection is up, which distinguishes a busy server from an unreachable one.
  bool connected() const;

 private:
  // The deadline of a call that starts now.
  absl::Time ComputeDeadline() const;

  std::shared_ptr<const client_internal::Connection> connection_;
  absl::Time deadline_ = absl::InfiniteFuture();
};

}  // namespace tilecast

#endif  // TILECAST_CLIENT_H_
