#include "core/transport/listen.h"

#include <sys/un.h>

#include <chrono>
#include <filesystem>
#include <limits>
#include <utility>

#include "absl/log/log.h"
#include "boost/asio/basic_socket_acceptor.hpp"
#include "boost/asio/ip/tcp.hpp"
#include "boost/asio/ip/v6_only.hpp"
#include "boost/asio/post.hpp"
#include "boost/asio/steady_timer.hpp"
#include "core/transport/endpoint.h"

namespace tilecast::transport {
namespace {

using asio::ip::tcp;
using Acceptor = asio::basic_socket_acceptor<asio::generic::stream_protocol>;

// A Unix socket's file persists after close, and must be removed before its path is bound again.
void RemoveSocketFile(const Address& address) {
  if (IsIp(address)) return;
  const char* path = reinterpret_cast<const sockaddr_un*>(address.data())->sun_path;
  std::error_code ignored;
  if (std::filesystem::is_socket(path, ignored)) std::filesystem::remove(path, ignored);
}

ErrorCode OpenAcceptor(Acceptor& acceptor, Address address) {
  ErrorCode error;
  if (IsIp(address) && ToIpEndpoint(address).address().is_unspecified()) {
    const uint16_t port = ToIpEndpoint(address).port();
    acceptor.open(tcp::v6(), error);
    address = tcp::endpoint(error ? tcp::v4() : tcp::v6(), port);  // A machine may lack IPv6.
    acceptor.set_option(asio::ip::v6_only(false), error);
  }
  if (!acceptor.is_open()) acceptor.open(address.protocol(), error);
  if (error) return error;
  acceptor.set_option(Acceptor::reuse_address(true), error);  // Ignores TIME_WAIT.
  RemoveSocketFile(address);
  acceptor.bind(address, error);
  if (!error) acceptor.listen(std::numeric_limits<int>::max(), error);  // Up to the system's limit.
  return error;
}

// Outlives its listener until the pending accept has ended.
struct AcceptorState : std::enable_shared_from_this<AcceptorState> {
  AcceptorState(std::shared_ptr<Loops> loops, const SocketOptions& options,
                std::unique_ptr<MemoryAllocatorFactory> memory,
                EventEngine::Listener::AcceptCallback on_accept)
      : loops(std::move(loops)),
        options(options),
        memory(std::move(memory)),
        on_accept(std::move(on_accept)) {}

  std::shared_ptr<Loops> loops;
  SocketOptions options;
  std::unique_ptr<MemoryAllocatorFactory> memory;
  EventEngine::Listener::AcceptCallback on_accept;
  std::shared_ptr<Loop> accept_loop = loops->GetLeastUsed();
  Acceptor acceptor{accept_loop->context()};
  asio::steady_timer retry_timer{accept_loop->context()};

  void Accept() {
    const std::shared_ptr<Loop> loop = loops->GetLeastUsed();
    acceptor.async_accept(loop->context(),
                          [self = shared_from_this(), loop](ErrorCode error, Socket socket) {
                            if (!self->acceptor.is_open()) return;
                            if (error) return self->ScheduleAcceptRetry(error);
                            self->DeliverConnection(loop, std::move(socket));
                            self->Accept();
                          });
  }

  // The usual cause is descriptor exhaustion, under which an immediate retry would spin.
  void ScheduleAcceptRetry(ErrorCode error) {
    LOG_EVERY_N_SEC(WARNING, 10) << "cannot accept a connection: " << error.message();
    retry_timer.expires_after(std::chrono::milliseconds(100));
    retry_timer.async_wait([self = shared_from_this()](ErrorCode) { self->Accept(); });
  }

  void DeliverConnection(const std::shared_ptr<Loop>& loop, Socket socket) {
    auto endpoint = CreateEndpoint(loop, std::move(socket), Side::kServer, options,
                                   memory->CreateMemoryAllocator("connection"));
    if (endpoint.ok()) on_accept(*std::move(endpoint), memory->CreateMemoryAllocator("handshake"));
  }
};

class SocketListener final : public EventEngine::Listener {
 public:
  SocketListener(std::shared_ptr<AcceptorState> state,
                 absl::AnyInvocable<void(absl::Status)> on_shutdown)
      : state_(std::move(state)), on_shutdown_(std::move(on_shutdown)) {}
  SocketListener(const SocketListener&) = delete;
  SocketListener& operator=(const SocketListener&) = delete;

  // NOLINTNEXTLINE(bugprone-exception-escape): only a failed allocation throws, which is fatal.
  ~SocketListener() override {
    asio::post(state_->accept_loop->context(),
               [state = state_, done = std::move(on_shutdown_)]() mutable {
                 ErrorCode error;
                 const Address bound = state->acceptor.local_endpoint(error);
                 if (!error) RemoveSocketFile(bound);
                 state->acceptor.close(error);
                 done(absl::OkStatus());
               });
  }

  absl::StatusOr<int> Bind(const EventEngine::ResolvedAddress& address) override {
    ErrorCode error = OpenAcceptor(state_->acceptor, ToAddress(address));
    const Address bound = error ? Address() : state_->acceptor.local_endpoint(error);
    if (error) return ToStatus(error);
    return IsIp(bound) ? ToIpEndpoint(bound).port() : 1;  // gRPC takes 0 for a failure.
  }

  absl::Status Start() override {
    asio::post(state_->accept_loop->context(), [state = state_] { state->Accept(); });
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<AcceptorState> state_;
  absl::AnyInvocable<void(absl::Status)> on_shutdown_;
};

}  // namespace

std::unique_ptr<EventEngine::Listener> CreateListenerOnLoops(
    std::shared_ptr<Loops> loops, const SocketOptions& options,
    std::unique_ptr<MemoryAllocatorFactory> memory, EventEngine::Listener::AcceptCallback on_accept,
    absl::AnyInvocable<void(absl::Status)> on_shutdown) {
  return std::make_unique<SocketListener>(
      std::make_shared<AcceptorState>(std::move(loops), options, std::move(memory),
                                      std::move(on_accept)),
      std::move(on_shutdown));
}

}  // namespace tilecast::transport
