#include "server/grpc/grpc_stream.h"

#include <chrono>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/transport/grpc_status.h"
#include "grpcpp/impl/proto_utils.h"
#include "server/call/parse_memory.h"

namespace tilecast {
namespace {

using google::protobuf::Message;

absl::Status MakeParseError(const Message& prototype) {
  return absl::InvalidArgumentError(
      absl::StrCat("a message is not a valid ", prototype.GetTypeName()));
}

}  // namespace

int64_t GrpcStream::GetRequestSize() const {
  return request_.Valid() ? static_cast<int64_t>(request_.Length()) : 0;
}

absl::StatusOr<int64_t> GrpcStream::EstimateRequestMemory(const Message& prototype) {
  grpc::ProtoBufferReader reader(&request_);
  const std::optional<int64_t> bytes =
      EstimateParseMemory(reader, static_cast<int>(GetRequestSize()), *prototype.GetDescriptor());
  if (!bytes) return MakeParseError(prototype);
  return *bytes;
}

absl::Status GrpcStream::DecodeRequest(Message& request) {
  const bool is_valid = grpc::SerializationTraits<Message>::Deserialize(&request_, &request).ok();
  return is_valid ? absl::OkStatus() : MakeParseError(request);
}

absl::StatusOr<int64_t> GrpcStream::EncodeReply(const Message& reply) {
  bool is_owned = false;
  ABSL_RETURN_IF_ERROR(FromGrpcStatus(
      grpc::SerializationTraits<Message>::Serialize(reply, &queued_reply_, &is_owned)));
  return static_cast<int64_t>(queued_reply_.Length());
}

void GrpcStream::StartWrite() {
  pending_reply_.Swap(&queued_reply_);
  Reactor::StartWrite(&pending_reply_);
}

void GrpcStream::StartWriteAndFinish() {
  Reactor::StartWriteAndFinish(&queued_reply_, {}, grpc::Status::OK);
}

void GrpcStream::Finish(const absl::Status& status) { Reactor::Finish(ToGrpcStatus(status)); }

void GrpcStream::Cancel() {
  const absl::MutexLock lock(mutex_);
  if (context_) context_->TryCancel();
}

absl::Time GrpcStream::GetDeadline() const {
  constexpr auto kNoDeadline = std::chrono::system_clock::time_point::max();
  const absl::MutexLock lock(mutex_);
  const auto deadline = context_ ? context_->deadline() : kNoDeadline;
  return deadline == kNoDeadline ? absl::InfiniteFuture() : absl::FromChrono(deadline);
}

std::string GrpcStream::GetPeer() const {
  const absl::MutexLock lock(mutex_);
  return context_ ? context_->peer() : "";
}

std::optional<std::string> GrpcStream::FindMetadata(std::string_view key) const {
  const absl::MutexLock lock(mutex_);
  if (!context_) return std::nullopt;
  const auto [first, last] = context_->client_metadata().equal_range({key.data(), key.size()});
  if (first == last) return std::nullopt;
  return std::string(first->second.data(), first->second.size());
}

void GrpcStream::OnReadDone(bool ok) {
  unexpected_request_.Clear();
  NotifyReadDone(ok);
}

void GrpcStream::OnWriteDone(bool ok) {
  pending_reply_.Clear();
  NotifyWriteDone(ok);
}

void GrpcStream::OnDone() {
  {
    const absl::MutexLock lock(mutex_);
    context_ = nullptr;
  }
  NotifyDone();
}

}  // namespace tilecast
