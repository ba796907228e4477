#include "core/transport/connect.h"

#include <fcntl.h>

#include <utility>

#include "boost/asio/cancel_after.hpp"
#include "boost/asio/post.hpp"
#include "core/transport/endpoint.h"

namespace tilecast::transport {

void StartConnecting(const std::shared_ptr<Loop>& loop, const EventEngine::ResolvedAddress& address,
                     const SocketOptions& options, MemoryAllocator memory,
                     EventEngine::Duration timeout, EventEngine::OnConnectCallback on_connect) {
  const auto socket = std::make_shared<Socket>(loop->context());
  auto finish = [loop, socket, options, memory = std::move(memory),
                 on_connect = std::move(on_connect)](ErrorCode error) mutable {
    if (error) {
      on_connect(ToStatus(error));
    } else {
      on_connect(
          CreateEndpoint(loop, std::move(*socket), Side::kClient, options, std::move(memory)));
    }
  };
  asio::post(loop->context(), [socket, peer = ToAddress(address), timeout,
                               finish = std::move(finish)]() mutable {
    socket->async_connect(peer, asio::cancel_after(timeout, std::move(finish)));
    fcntl(socket->native_handle(), F_SETFD, FD_CLOEXEC);  // Or a child process would keep it open.
  });
}

}  // namespace tilecast::transport
