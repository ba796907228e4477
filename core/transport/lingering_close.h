// Closes a server's connection without discarding data that the client has not read yet.

#ifndef TILECAST_CORE_TRANSPORT_LINGERING_CLOSE_H_
#define TILECAST_CORE_TRANSPORT_LINGERING_CLOSE_H_

#include <chrono>
#include <cstddef>
#include <memory>

#include "boost/asio/steady_timer.hpp"
#include "core/transport/loops.h"
#include "core/transport/socket.h"

namespace tilecast::transport {

// The kernel answers data for a closed socket with a reset, which discards the send queue and
// fails the peer's writes. An HTTP/2 client acknowledges what it reads, so a plain close truncates
// the result of a slow reader. This class shuts down the write side instead, and reads to EOF.
//
// A client that is idle or frozen sends no EOF, and the server cannot see how much data the client
// has buffered. So the timeout is the time that a slow reader could still need for the bytes sent,
// which is short for an idle connection. It restarts while the kernel's send queue shrinks.
//
// One instance exists for the lifetime of each accepted connection.
class LingeringClose : public std::enable_shared_from_this<LingeringClose> {
 public:
  explicit LingeringClose(std::shared_ptr<Loop> loop);
  LingeringClose(const LingeringClose&) = delete;
  LingeringClose& operator=(const LingeringClose&) = delete;
  ~LingeringClose();

  void RecordSentBytes(size_t byte_count);

  // Keeps this object alive until `socket` is closed. REQUIRES: runs on the loop, once.
  void Start(Socket socket);

 private:
  using Clock = std::chrono::steady_clock;

  void DiscardInput();
  void StartTimer(Clock::duration timeout);
  int GetSendQueueBytes();
  void Close();

  const std::shared_ptr<Loop> loop_;
  Socket socket_{loop_->context()};
  asio::steady_timer timer_{loop_->context()};
  Clock::time_point estimated_read_end_;
};

}  // namespace tilecast::transport

#endif  // TILECAST_CORE_TRANSPORT_LINGERING_CLOSE_H_
