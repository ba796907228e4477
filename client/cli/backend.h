// The calls that work both on a server and with --local.

#ifndef TILECAST_CLI_BACKEND_H_
#define TILECAST_CLI_BACKEND_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tilecast/client.h"

namespace tilecast::cli {

// Client documents each method.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual absl::StatusOr<ResultInfo> Transform(const TensorSource& input, const Pipeline& pipeline,
                                               TensorSink& output) const = 0;
  virtual absl::StatusOr<ResultInfo> DryRun(const TensorSource& input,
                                            const Pipeline& pipeline) const = 0;
  virtual absl::StatusOr<v1::ValidateResponse> Validate(const TensorSource& input,
                                                        const SpecName& spec) const = 0;
  virtual absl::StatusOr<v1::Spec> GetSpec(std::string_view name, int64_t version) const = 0;
  virtual absl::StatusOr<std::vector<v1::SpecSummary>> ListSpecs() const = 0;
};

// Forwards to a Client or a LocalClient, which must outlive it.
template <class ClientType>
class ClientBackend final : public Backend {
 public:
  explicit ClientBackend(const ClientType& client) : client_(client) {}

  absl::StatusOr<ResultInfo> Transform(const TensorSource& input, const Pipeline& pipeline,
                                       TensorSink& output) const override {
    return client_.Transform(input, pipeline, output);
  }
  absl::StatusOr<ResultInfo> DryRun(const TensorSource& input,
                                    const Pipeline& pipeline) const override {
    return client_.DryRun(input, pipeline);
  }
  absl::StatusOr<v1::ValidateResponse> Validate(const TensorSource& input,
                                                const SpecName& spec) const override {
    return client_.Validate(input, spec);
  }
  absl::StatusOr<v1::Spec> GetSpec(std::string_view name, int64_t version) const override {
    return client_.GetSpec(name, version);
  }
  absl::StatusOr<std::vector<v1::SpecSummary>> ListSpecs() const override {
    return client_.ListSpecs();
  }

 private:
  const ClientType& client_;
};

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_BACKEND_H_
