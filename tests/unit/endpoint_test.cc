// How an endpoint behaves when either side closes the connection.

#include "core/transport/endpoint.h"

#include <future>
#include <memory>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "boost/asio/local/connect_pair.hpp"
#include "boost/asio/local/stream_protocol.hpp"
#include "boost/asio/read.hpp"
#include "boost/asio/write.hpp"
#include "grpc/event_engine/slice_buffer.h"
#include "gtest/gtest.h"
#include "tests/support/matchers.h"

namespace tilecast::transport {
namespace {

namespace event_engine = grpc_event_engine::experimental;

class UnlimitedAllocator final : public event_engine::internal::MemoryAllocatorImpl {
 public:
  size_t Reserve(event_engine::MemoryRequest request) override { return request.max(); }
  grpc_slice MakeSlice(event_engine::MemoryRequest request) override {
    return grpc_slice_malloc_large(request.max());
  }
  void Release(size_t /*byte_count*/) override {}
  void Shutdown() override {}
};

class EmptyConfig final : public EndpointConfig {
 public:
  std::optional<int> GetInt(std::string_view /*key*/) const override { return std::nullopt; }
  std::optional<std::string_view> GetString(std::string_view /*key*/) const override {
    return std::nullopt;
  }
  void* GetVoidPointer(std::string_view /*key*/) const override { return nullptr; }
};

class EndpointTest : public testing::Test {
 protected:
  void Connect(Side side) {
    asio::local::stream_protocol::socket socket(loop_->context());
    asio::local::connect_pair(socket, peer_);
    endpoint_ = CreateEndpoint(loop_, std::move(socket), side, SocketOptions(EmptyConfig()),
                               MemoryAllocator(std::make_shared<UnlimitedAllocator>()))
                    .value();
  }

  absl::Status Write(const std::string& text) {
    event_engine::SliceBuffer buffer;
    buffer.Append(event_engine::Slice::FromCopiedString(text));
    std::promise<absl::Status> result;
    const auto on_done = [&](absl::Status status) { result.set_value(std::move(status)); };
    return endpoint_->Write(on_done, &buffer, {}) ? absl::OkStatus() : result.get_future().get();
  }

  absl::StatusOr<std::string> Read() {
    event_engine::SliceBuffer buffer;
    std::promise<absl::Status> result;
    endpoint_->Read([&](absl::Status status) { result.set_value(std::move(status)); }, &buffer, {});
    if (absl::Status status = result.get_future().get(); !status.ok()) return status;
    return std::string(buffer[0].as_string_view());
  }

  const std::shared_ptr<Loop> loop_ = std::make_shared<Loop>();
  asio::io_context peer_context_;
  asio::local::stream_protocol::socket peer_{peer_context_};
  std::unique_ptr<EventEngine::Endpoint> endpoint_;
};

TEST_F(EndpointTest, ServerAcceptsWritesUntilTheClientHasReadToEof) {
  Connect(Side::kServer);
  const std::string result(100'000, 'r');
  ASSERT_THAT(Write(result), test::Succeeds());
  endpoint_.reset();

  std::string received;
  ErrorCode error;
  asio::read(peer_, asio::dynamic_buffer(received), error);
  EXPECT_EQ(error, asio::error::eof);
  EXPECT_TRUE(received == result);
  asio::write(peer_, asio::buffer(std::string(1 << 20, 'w')), error);
  EXPECT_FALSE(error) << error.message();
  EXPECT_EQ(WaitForAcceptedConnectionsToClose(absl::Now()), 1);
  peer_.close();
  EXPECT_EQ(WaitForAcceptedConnectionsToClose(absl::Now() + absl::Minutes(1)), 0);
}

TEST_F(EndpointTest, ServerClosesAnIdleConnectionWithoutAnEof) {
  Connect(Side::kServer);
  ASSERT_THAT(Write("goaway"), test::Succeeds());
  endpoint_.reset();
  EXPECT_EQ(WaitForAcceptedConnectionsToClose(absl::Now() + absl::Seconds(50)), 0);
}

TEST_F(EndpointTest, ClientReadsBufferedRepliesAfterTheServerHasClosed) {
  Connect(Side::kClient);
  asio::write(peer_, asio::buffer(std::string("reply")));
  peer_.close();
  EXPECT_THAT(Write("window update"), test::Succeeds());
  EXPECT_EQ(Read().value_or(""), "reply");
  EXPECT_THAT(Read(), test::Fails(absl::StatusCode::kUnavailable, "closed"));
}

}  // namespace
}  // namespace tilecast::transport
