#include "tests/service/throttling_proxy.h"

#include <sys/socket.h>

#include <array>
#include <chrono>
#include <list>
#include <thread>
#include <utility>

#include "boost/asio/generic/stream_protocol.hpp"
#include "boost/asio/io_context.hpp"
#include "boost/asio/ip/tcp.hpp"
#include "boost/asio/local/stream_protocol.hpp"
#include "boost/asio/write.hpp"

namespace tilecast::test {
namespace {

namespace asio = boost::asio;
using Protocol = asio::generic::stream_protocol;

Protocol::endpoint ParseEndpoint(const std::string& address) {
  const std::string suffix = address.substr(address.find(':') + 1);
  if (address.starts_with("unix:")) return asio::local::stream_protocol::endpoint(suffix);
  return asio::ip::tcp::endpoint(asio::ip::address_v4::loopback(), std::stoi(suffix));
}

// Forwards each direction on its own thread.
class ProxiedConnection {
 public:
  ProxiedConnection(Protocol::socket client, Protocol::socket server, int64_t bytes_per_second)
      : client_(std::move(client)),
        server_(std::move(server)),
        request_thread_([this] { Forward(client_, server_, {}); }),
        reply_thread_([this, bytes_per_second] {
          Forward(server_, client_, std::chrono::duration<double>(1.0 / bytes_per_second));
        }) {}
  ProxiedConnection(const ProxiedConnection&) = delete;
  ProxiedConnection& operator=(const ProxiedConnection&) = delete;
  ~ProxiedConnection() { Disconnect(); }

 private:
  void Forward(Protocol::socket& source, Protocol::socket& destination,
               std::chrono::duration<double> time_per_byte) {
    std::array<char, 16 << 10> buffer;
    for (boost::system::error_code error; !error;) {
      const size_t size = source.read_some(asio::buffer(buffer), error);
      if (error == asio::error::eof) {
        shutdown(destination.native_handle(), SHUT_WR);
        return;
      }
      std::this_thread::sleep_for(time_per_byte * size);
      if (!error) asio::write(destination, asio::buffer(buffer, size), error);
    }
    Disconnect();
  }

  void Disconnect() {
    shutdown(client_.native_handle(), SHUT_RDWR);
    shutdown(server_.native_handle(), SHUT_RDWR);
  }

  Protocol::socket client_;
  Protocol::socket server_;
  std::jthread request_thread_;
  std::jthread reply_thread_;
};

}  // namespace

struct ThrottlingProxy::State {
  asio::io_context context;
  asio::ip::tcp::acceptor acceptor{context, {asio::ip::address_v4::loopback(), 0}};
  std::jthread accept_thread;
};

ThrottlingProxy::ThrottlingProxy(const std::string& server_address, int64_t bytes_per_second)
    : state_(std::make_unique<State>()) {
  state_->accept_thread = std::jthread(
      [&state = *state_, server_endpoint = ParseEndpoint(server_address), bytes_per_second] {
        std::list<ProxiedConnection> connections;
        while (true) {
          boost::system::error_code error;
          Protocol::socket client = state.acceptor.accept(error);
          if (error) return;
          Protocol::socket server(state.context);
          server.connect(server_endpoint, error);
          if (error) continue;
          connections.emplace_back(std::move(client), std::move(server), bytes_per_second);
        }
      });
}

// The shutdown fails the pending accept.
ThrottlingProxy::~ThrottlingProxy() { shutdown(state_->acceptor.native_handle(), SHUT_RDWR); }

std::string ThrottlingProxy::GetAddress() const {
  return "127.0.0.1:" + std::to_string(state_->acceptor.local_endpoint().port());
}

}  // namespace tilecast::test
