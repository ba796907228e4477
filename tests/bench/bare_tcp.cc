#include "tests/bench/bare_tcp.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <string>
#include <thread>

#include "core/tensor/buffer.h"

namespace tilecast::bench {
namespace {

// The header of an exchange.
struct Sizes {
  int64_t input;
  int64_t output;
};

// Returns a socket on which `attach` (bind or connect) has succeeded, or -1.
int OpenLoopbackSocket(int port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // Accepted sockets inherit it.
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (attach(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return fd;
  close(fd);
  return -1;
}

// The sockets block and no signal is handled, so a short count means failure.
bool Send(int fd, const void* data, int64_t size, int flags = 0) {
  return send(fd, data, size, flags | MSG_NOSIGNAL) == size;
}

bool Receive(int fd, void* data, int64_t size) { return recv(fd, data, size, MSG_WAITALL) == size; }

void ServeConnection(int fd) {
  std::string receive_buffer(kChunkBytes, 0);
  const std::string filler(kChunkBytes, kTcpFiller);
  for (Sizes sizes{}; Receive(fd, &sizes, sizeof sizes);) {
    for (int64_t received = 0, sent = 0; received < sizes.input;) {
      const int64_t receive_size = std::min(kChunkBytes, sizes.input - received);
      if (!Receive(fd, receive_buffer.data(), receive_size)) return;
      received += receive_size;
      for (const int64_t send_target = sizes.output * received / sizes.input; sent < send_target;) {
        const int64_t send_size = std::min(kChunkBytes, send_target - sent);
        if (!Send(fd, filler.data(), send_size)) return;
        sent += send_size;
      }
    }
  }
}

}  // namespace

absl::Status ServeTcp(int port) {
  const int listener = OpenLoopbackSocket(port, bind);
  if (listener < 0 || listen(listener, SOMAXCONN) != 0) return absl::ErrnoToStatus(errno, "listen");
  while (true) {
    const int fd = accept(listener, nullptr, nullptr);
    if (fd < 0) return absl::ErrnoToStatus(errno, "accept");
    std::thread([fd] {
      ServeConnection(fd);
      close(fd);
    }).detach();
  }
}

TcpClient::TcpClient(int port) : socket_(OpenLoopbackSocket(port, connect)) {}

TcpClient::~TcpClient() { close(socket_); }

absl::Status TcpClient::Exchange(std::string_view input, std::span<char> output) const {
  const Sizes sizes{std::ssize(input), std::ssize(output)};
  const auto write = [&] {  // If this fails, so does the read.
    if (Send(socket_, &sizes, sizeof sizes, MSG_MORE)) Send(socket_, input.data(), sizes.input);
  };
  std::jthread writer;
  if (sizes.input <= kChunkBytes) {
    write();  // The server reads this much before it replies.
  } else {
    writer = std::jthread(write);
  }
  if (Receive(socket_, output.data(), sizes.output)) return absl::OkStatus();
  return absl::UnavailableError("the TCP stream ended before the reply was complete");
}

}  // namespace tilecast::bench
