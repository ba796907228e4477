// A gRPC call as a Stream.

#ifndef TILECAST_SERVER_GRPC_GRPC_STREAM_H_
#define TILECAST_SERVER_GRPC_GRPC_STREAM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/synchronization/mutex.h"
#include "grpcpp/generic/callback_generic_service.h"
#include "server/call/stream.h"

namespace tilecast {

// Serves any method as a bidirectional stream of bytes, which is how all are sent. gRPC's typed
// reactors would parse a request before its memory is leased, and would report a malformed request
// as a half-close.
// NOLINTNEXTLINE(misc-multiple-inheritance): it adapts one callback interface to the other.
class GrpcStream final : public Stream, private grpc::ServerGenericBidiReactor {
 public:
  explicit GrpcStream(grpc::CallbackServerContext& context) : context_(&context) {}

  grpc::ServerGenericBidiReactor* reactor() { return this; }

  void StartRead() override { Reactor::StartRead(&request_); }
  void StartReadHalfClose() override { Reactor::StartRead(&unexpected_request_); }
  int64_t GetRequestSize() const override;
  absl::StatusOr<int64_t> EstimateRequestMemory(
      const google::protobuf::Message& prototype) override;
  absl::Status DecodeRequest(google::protobuf::Message& request) override;
  void DiscardRequest() override { request_.Clear(); }

  absl::StatusOr<int64_t> EncodeReply(const google::protobuf::Message& reply) override;
  void StartWrite() override;
  void StartWriteAndFinish() override;
  void Finish(const absl::Status& status) override;

  void Cancel() override;
  absl::Time GetDeadline() const override;
  std::string GetPeer() const override;
  std::optional<std::string> FindMetadata(std::string_view key) const override;

 private:
  using Reactor = grpc::ServerGenericBidiReactor;

  void OnReadDone(bool ok) override;
  void OnWriteDone(bool ok) override;
  void OnCancel() override { NotifyCancelled(); }
  void OnDone() override;

  grpc::ByteBuffer request_;
  grpc::ByteBuffer unexpected_request_;
  grpc::ByteBuffer queued_reply_;
  grpc::ByteBuffer pending_reply_;
  mutable absl::Mutex mutex_;
  grpc::CallbackServerContext* context_ ABSL_GUARDED_BY(mutex_);  // gRPC frees it after OnDone.
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_GRPC_STREAM_H_
