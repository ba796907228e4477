#include "core/transport/engine.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "boost/asio/post.hpp"
#include "core/transport/connect.h"
#include "core/transport/listen.h"
#include "core/transport/loops.h"

namespace tilecast::transport {
namespace {

// Delegates timers, name resolution and tasks from other threads to gRPC's default engine.
class LoopEngine final : public EventEngine {
 public:
  explicit LoopEngine(std::shared_ptr<Loops> loops) : loops_(std::move(loops)) {}

  absl::StatusOr<std::unique_ptr<Listener>> CreateListener(
      Listener::AcceptCallback on_accept, absl::AnyInvocable<void(absl::Status)> on_shutdown,
      const EndpointConfig& config, std::unique_ptr<MemoryAllocatorFactory> memory) override {
    return CreateListenerOnLoops(loops_, SocketOptions(config), std::move(memory),
                                 std::move(on_accept), std::move(on_shutdown));
  }

  ConnectionHandle Connect(OnConnectCallback on_connect, const ResolvedAddress& address,
                           const EndpointConfig& config, MemoryAllocator memory,
                           Duration timeout) override {
    StartConnecting(loops_->GetLeastUsed(), address, SocketOptions(config), std::move(memory),
                    timeout, std::move(on_connect));
    return ConnectionHandle::kInvalid;
  }

  bool CancelConnect(ConnectionHandle /*handle*/) override { return false; }  // It times out.

  void Run(absl::AnyInvocable<void()> task) override {
    if (asio::io_context* loop = Loop::GetCurrent()) {
      asio::post(*loop, std::move(task));
    } else {
      default_engine_->Run(std::move(task));
    }
  }

  void Run(Closure* task) override {
    Run([task] { task->Run(); });
  }

  bool IsWorkerThread() override { return Loop::GetCurrent() != nullptr; }

  TaskHandle RunAfter(Duration delay, absl::AnyInvocable<void()> task) override {
    return default_engine_->RunAfter(delay, std::move(task));
  }

  TaskHandle RunAfter(Duration delay, Closure* task) override {
    return default_engine_->RunAfter(delay, task);
  }

  bool Cancel(TaskHandle handle) override { return default_engine_->Cancel(handle); }

  absl::StatusOr<std::unique_ptr<DNSResolver>> GetDNSResolver(
      const DNSResolver::ResolverOptions& options) override {
    return default_engine_->GetDNSResolver(options);
  }

 private:
  const std::shared_ptr<EventEngine> default_engine_ =
      grpc_event_engine::experimental::GetDefaultEventEngine();
  const std::shared_ptr<Loops> loops_;
};

}  // namespace

size_t GetMaxLoopCount() { return std::clamp(std::thread::hardware_concurrency(), 1U, 16U); }

std::shared_ptr<EventEngine> CreateEventEngine(std::shared_ptr<Loops> loops) {
  return std::make_shared<LoopEngine>(std::move(loops));
}

void InstallServerEventEngine() {
  grpc_event_engine::experimental::SetDefaultEventEngine(
      CreateEventEngine(std::make_shared<Loops>(GetMaxLoopCount())));
}

}  // namespace tilecast::transport
