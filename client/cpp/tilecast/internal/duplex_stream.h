// Reads and writes a bidirectional stream at once, on one thread.

#ifndef TILECAST_INTERNAL_DUPLEX_STREAM_H_
#define TILECAST_INTERNAL_DUPLEX_STREAM_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/tensor/buffer.h"
#include "google/protobuf/arena.h"
#include "grpcpp/support/async_stream.h"
#include "tilecast/internal/connection.h"

namespace tilecast::client_internal {

template <class Request, class Response>
class DuplexStream {
 public:
  using Stream = grpc::ClientAsyncReaderWriter<Request, Response>;
  // Returns the next message, valid until the next invocation, or null after the last.
  using Produce = absl::FunctionRef<absl::StatusOr<const Request*>()>;
  using Consume = absl::FunctionRef<absl::Status(const Response&)>;

  DuplexStream(Stream& stream, Produce produce, Consume consume)
      : stream_(stream), produce_(produce), consume_(consume) {}

  // Runs the call to its end. An error from `produce` or `consume` cancels it and is returned.
  absl::Status Run(grpc::ClientContext& context, EventQueue& events) {
    absl::Status local_status;
    stream_.StartCall(&writing_);
    Read();
    while (reading_ || writing_) {
      const Event event = events.Next();
      *static_cast<bool*>(event.tag) = false;
      if (!event.ok || !local_status.ok()) continue;
      local_status = event.tag == &reading_ ? ConsumeAndRead() : Write();
      if (!local_status.ok()) context.TryCancel();
    }
    grpc::Status server_status;
    stream_.Finish(&server_status, &server_status);
    events.Next();
    return local_status.ok() ? ConvertServerStatus(server_status) : local_status;
  }

 private:
  void Read() {
    arena_.Reset();
    response_ = google::protobuf::Arena::Create<Response>(&arena_);
    reading_ = true;
    stream_.Read(response_, &reading_);
  }

  absl::Status ConsumeAndRead() {
    absl::Status status = consume_(*response_);
    if (status.ok()) Read();
    return status;
  }

  absl::Status Write() {
    if (half_closed_ || !reading_) return absl::OkStatus();
    const absl::StatusOr<const Request*> request = produce_();
    if (!request.ok()) return request.status();
    writing_ = true;
    half_closed_ = *request == nullptr;
    if (half_closed_) {
      stream_.WritesDone(&writing_);
    } else {
      stream_.Write(**request, &writing_);
    }
    return absl::OkStatus();
  }

  Stream& stream_;
  Produce produce_;
  Consume consume_;
  // Whether a read or a write is pending. Each is also that operation's tag.
  bool reading_ = false;
  bool writing_ = true;
  bool half_closed_ = false;
  // A batch's reply is thousands of small objects, which are parsed into recycled memory.
  Buffer arena_block_{kChunkBytes};
  google::protobuf::Arena arena_{reinterpret_cast<char*>(arena_block_.data()), kChunkBytes};
  Response* response_ = nullptr;
};

template <class Request, class Response>
absl::Status RunDuplexStream(grpc::ClientAsyncReaderWriter<Request, Response>& stream,
                             grpc::ClientContext& context, EventQueue& events,
                             typename DuplexStream<Request, Response>::Produce produce,
                             typename DuplexStream<Request, Response>::Consume consume) {
  return DuplexStream<Request, Response>(stream, produce, consume).Run(context, events);
}

}  // namespace tilecast::client_internal

#endif  // TILECAST_INTERNAL_DUPLEX_STREAM_H_
