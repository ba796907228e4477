#include "core/transport/lingering_close.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/synchronization/mutex.h"

namespace tilecast::transport {
namespace {

constexpr std::chrono::microseconds kSlowReadTimePerByte(30);  // About 32 KiB/s.
constexpr std::chrono::seconds kMinLingerTimeout(1);
constexpr std::chrono::seconds kMaxLingerTimeout(60);

struct AcceptedConnections {
  absl::Mutex mutex;
  int64_t count ABSL_GUARDED_BY(mutex) = 0;
};

AcceptedConnections& GetAcceptedConnections() {
  static absl::NoDestructor<AcceptedConnections> connections;
  return *connections;
}

void AddAcceptedConnections(int64_t delta) {
  AcceptedConnections& connections = GetAcceptedConnections();
  const absl::MutexLock lock(connections.mutex);
  connections.count += delta;
}

}  // namespace

int64_t WaitForAcceptedConnectionsToClose(absl::Time deadline) {
  AcceptedConnections& connections = GetAcceptedConnections();
  const absl::MutexLock lock(connections.mutex);
  const auto is_zero = +[](const int64_t* count) { return *count == 0; };
  connections.mutex.AwaitWithDeadline(absl::Condition(is_zero, &connections.count), deadline);
  return connections.count;
}

LingeringClose::LingeringClose(std::shared_ptr<Loop> loop) : loop_(std::move(loop)) {
  AddAcceptedConnections(1);
}

LingeringClose::~LingeringClose() { AddAcceptedConnections(-1); }

void LingeringClose::RecordSentBytes(size_t byte_count) {
  const Clock::time_point now = Clock::now();
  estimated_read_end_ = std::min<Clock::time_point>(
      std::max(estimated_read_end_, now) + kSlowReadTimePerByte * static_cast<int64_t>(byte_count),
      now + kMaxLingerTimeout);
}

void LingeringClose::Start(Socket socket) {
  socket_ = std::move(socket);
  ErrorCode error;
  socket_.shutdown(Socket::shutdown_send, error);
  if (error) return Close();
  StartTimer(std::max<Clock::duration>(estimated_read_end_ - Clock::now(), kMinLingerTimeout));
  DiscardInput();
}

void LingeringClose::DiscardInput() {
  socket_.async_wait(Socket::wait_read, [self = shared_from_this()](ErrorCode error) {
    std::array<char, 64 << 10> discarded;
    if (!error) self->socket_.receive(asio::buffer(discarded), 0, error);
    if (error && error != asio::error::would_block) return self->Close();
    self->DiscardInput();
  });
}

void LingeringClose::StartTimer(Clock::duration timeout) {
  timer_.expires_after(timeout);
  timer_.async_wait(
      [self = shared_from_this(), timeout, queued_bytes = GetSendQueueBytes()](ErrorCode) {
        if (!self->socket_.is_open()) return;
        if (self->GetSendQueueBytes() >= queued_bytes) return self->Close();
        self->StartTimer(timeout);
      });
}

// The bytes that a TCP peer has not acknowledged, or that a Unix peer has not read.
int LingeringClose::GetSendQueueBytes() {
  int byte_count = 0;
  ioctl(socket_.native_handle(), SIOCOUTQ, &byte_count);
  return byte_count;
}

void LingeringClose::Close() {
  ErrorCode ignored;
  socket_.close(ignored);
  timer_.cancel();
}

}  // namespace tilecast::transport
