#include "core/transport/endpoint.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/container/inlined_vector.h"
#include "absl/synchronization/mutex.h"
#include "boost/asio/cancel_after.hpp"
#include "boost/asio/dispatch.hpp"
#include "boost/asio/post.hpp"
#include "core/transport/lingering_close.h"
#include "grpc/event_engine/slice_buffer.h"

namespace tilecast::transport {
namespace {

using grpc_event_engine::experimental::MutableSlice;
using grpc_event_engine::experimental::Slice;
using grpc_event_engine::experimental::SliceBuffer;
using DoneCallback = absl::AnyInvocable<void(absl::Status)>;

// A larger read would leave the cache before it is used, and delay the loop's other connections.
constexpr size_t kMaxBytesPerRead = size_t{1} << 20;
// gRPC fails a TLS handshake if the read that completes it also returns more application data than
// OpenSSL's 17 KiB buffer holds. So a connection's first reads, which cover any handshake, are
// small.
constexpr size_t kMaxHandshakeBytes = 128 << 10;
constexpr size_t kMaxBytesPerHandshakeRead = 16 << 10;
constexpr size_t kMaxSlicesPerWrite = 64;  // Asio's limit.

// Outlives its endpoint until the pending operations have completed. Only the loop's thread waits
// on the socket or closes it.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // With `write_timeout`, a write that makes no progress for that long fails.
  Connection(std::shared_ptr<Loop> loop, Socket socket, Side side, MemoryAllocator memory,
             std::optional<std::chrono::milliseconds> write_timeout)
      : loop_(std::move(loop)),
        socket_(std::move(socket)),
        memory_(std::move(memory)),
        write_timeout_(write_timeout),
        lingering_close_(side == Side::kServer ? std::make_shared<LingeringClose>(loop_)
                                               : nullptr) {}

  // Always asynchronous, so that a fast sender cannot starve the other connections.
  void Read(SliceBuffer& buffer, DoneCallback done) {
    RetryWhenReady(Socket::wait_read, std::move(done), [this, &buffer] { return Receive(buffer); });
  }

  // Sends what fits the socket buffer on this thread. If that is all of `data`, returns true and
  // does not call `done`.
  bool Write(SliceBuffer& data, DoneCallback done) {
    const ErrorCode error = Send(data);
    if (error == asio::error::would_block) {
      RetryWhenReady(Socket::wait_write, std::move(done), [this, &data] { return Send(data); });
    } else if (error) {
      asio::post(loop_->context(),
                 [done = std::move(done), error]() mutable { done(ToStatus(error)); });
    }
    return !error;
  }

  void Close() {
    asio::post(loop_->context(), [self = shared_from_this()] {
      ErrorCode ignored;
      self->socket_.cancel(ignored);
      Socket socket = std::move(self->socket_);  // Any later operation on `socket_` fails.
      if (self->lingering_close_) self->lingering_close_->Start(std::move(socket));
    });
  }

  // Fails the pending read and write, and all later ones.
  void Abort() {
    asio::post(loop_->context(), [self = shared_from_this()] {
      ErrorCode ignored;
      self->socket_.shutdown(Socket::shutdown_both, ignored);
    });
  }

 private:
  // Runs `attempt` each time the socket is ready, until it no longer would block.
  template <class Attempt>
  void RetryWhenReady(Socket::wait_type ready, DoneCallback done, Attempt attempt) {
    auto on_ready = [self = shared_from_this(), ready, done = std::move(done),
                     attempt](ErrorCode error) mutable {
      if (error) {  // Fail the socket too, or the next write would wait as long.
        ErrorCode ignored;
        self->socket_.shutdown(Socket::shutdown_both, ignored);
      } else {
        error = attempt();
      }
      if (error == asio::error::would_block) {
        self->RetryWhenReady(ready, std::move(done), attempt);
      } else {
        done(ToStatus(error));
      }
    };
    asio::dispatch(loop_->context(), [this, ready, on_ready = std::move(on_ready)]() mutable {
      if (ready == Socket::wait_write && write_timeout_) {
        socket_.async_wait(ready, asio::cancel_after(*write_timeout_, std::move(on_ready)));
      } else {
        socket_.async_wait(ready, std::move(on_ready));
      }
    });
  }

  // Allocates only for what has arrived, so that an idle connection holds no buffer.
  ErrorCode Receive(SliceBuffer& buffer) {
    ErrorCode error;
    const size_t max_size =
        received_bytes_ < kMaxHandshakeBytes ? kMaxBytesPerHandshakeRead : kMaxBytesPerRead;
    const size_t size = std::clamp<size_t>(socket_.available(error), 1, max_size);
    MutableSlice slice(memory_.MakeSlice(size));
    const size_t received = socket_.receive(asio::buffer(slice.begin(), size), 0, error);
    received_bytes_ += received;
    if (!error) buffer.AppendIndexed(Slice(slice.TakeSubSlice(0, received)));
    return error;
  }

  // Removes the sent bytes from the front of `data`.
  ErrorCode Send(SliceBuffer& data) {
    const size_t initial_size = data.Length();
    ErrorCode error;
    while (data.Length() > 0 && !error) {
      absl::InlinedVector<asio::const_buffer, kMaxSlicesPerWrite> buffers;
      for (size_t i = 0; i < std::min(data.Count(), kMaxSlicesPerWrite); ++i) {
        buffers.emplace_back(data[i].data(), data[i].size());
      }
      SliceBuffer sent;
      data.MoveFirstNBytesIntoSliceBuffer(socket_.send(buffers, 0, error), sent);
    }
    if (lingering_close_) {
      lingering_close_->RecordSentBytes(initial_size - data.Length());
    } else if (error == asio::error::broken_pipe || error == asio::error::connection_reset) {
      // The server has closed. A failed write would make gRPC drop the replies that are still in
      // the receive buffer, so the read that follows them reports the disconnection instead.
      data.Clear();
      error.clear();
    }
    return error;
  }

  std::shared_ptr<Loop> loop_;
  Socket socket_;
  MemoryAllocator memory_;
  size_t received_bytes_ = 0;
  std::optional<std::chrono::milliseconds> write_timeout_;
  std::shared_ptr<LingeringClose> lingering_close_;  // Null on the client side.
};

// The connections whose endpoints exist.
struct OpenConnections {
  absl::Mutex mutex;
  std::set<Connection*> connections ABSL_GUARDED_BY(mutex);
};

OpenConnections& GetOpenConnections() {
  static absl::NoDestructor<OpenConnections> open;
  return *open;
}

class SocketEndpoint final : public EventEngine::Endpoint {
 public:
  SocketEndpoint(std::shared_ptr<Connection> connection, const Address& local, const Address& peer)
      : connection_(std::move(connection)),
        local_(local.data(), static_cast<socklen_t>(local.size())),
        peer_(peer.data(), static_cast<socklen_t>(peer.size())) {
    OpenConnections& open = GetOpenConnections();
    const absl::MutexLock lock(open.mutex);
    open.connections.insert(connection_.get());
  }
  SocketEndpoint(const SocketEndpoint&) = delete;
  SocketEndpoint& operator=(const SocketEndpoint&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only if no memory is left, as anywhere in gRPC.
  ~SocketEndpoint() override {
    connection_->Close();
    OpenConnections& open = GetOpenConnections();
    const absl::MutexLock lock(open.mutex);
    open.connections.erase(connection_.get());
  }

  bool Read(DoneCallback done, SliceBuffer* buffer, ReadArgs /*args*/) override {
    connection_->Read(*buffer, std::move(done));
    return false;
  }

  bool Write(DoneCallback done, SliceBuffer* data, WriteArgs /*args*/) override {
    return connection_->Write(*data, std::move(done));
  }

  const EventEngine::ResolvedAddress& GetLocalAddress() const override { return local_; }
  const EventEngine::ResolvedAddress& GetPeerAddress() const override { return peer_; }
  std::shared_ptr<TelemetryInfo> GetTelemetryInfo() const override { return nullptr; }

 private:
  std::shared_ptr<Connection> connection_;
  EventEngine::ResolvedAddress local_;
  EventEngine::ResolvedAddress peer_;
};

// A connection within one machine has no congestion, yet BBR occasionally delays the first
// megabyte after an idle period by up to 100 ms. Reno does not, and requires no privilege.
void UseReno(Socket& socket) {
  constexpr std::string_view kReno = "reno";
  setsockopt(socket.native_handle(), IPPROTO_TCP, TCP_CONGESTION, kReno.data(), kReno.size());
}

}  // namespace

absl::StatusOr<std::unique_ptr<EventEngine::Endpoint>> CreateEndpoint(std::shared_ptr<Loop> loop,
                                                                      Socket socket, Side side,
                                                                      const SocketOptions& options,
                                                                      MemoryAllocator memory) {
  ErrorCode error;
  const Address peer = socket.remote_endpoint(error);
  const Address local = error ? Address() : socket.local_endpoint(error);
  if (!error) socket.non_blocking(true, error);
  if (error) return ToStatus(error);

  // gRPC closes no connection in the middle of a write, so one to a frozen peer must fail.
  std::optional<std::chrono::milliseconds> write_timeout;
  if (IsIp(local)) {
    for (const auto& [name, value] :
         {std::pair(TCP_NODELAY, 1), std::pair(TCP_USER_TIMEOUT, options.ack_timeout_ms)}) {
      setsockopt(socket.native_handle(), IPPROTO_TCP, name, &value, sizeof value);
    }
    const asio::ip::address peer_ip = ToIpEndpoint(peer).address();
    if (peer_ip.is_loopback() || peer_ip == ToIpEndpoint(local).address()) UseReno(socket);
  } else {
    write_timeout.emplace(options.ack_timeout_ms);
  }
  return std::make_unique<SocketEndpoint>(
      std::make_shared<Connection>(std::move(loop), std::move(socket), side, std::move(memory),
                                   write_timeout),
      local, peer);
}

int64_t AbortOpenConnections() {
  OpenConnections& open = GetOpenConnections();
  const absl::MutexLock lock(open.mutex);
  for (Connection* connection : open.connections) connection->Abort();
  return std::ssize(open.connections);
}

}  // namespace tilecast::transport
