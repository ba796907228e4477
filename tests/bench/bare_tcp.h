// The upper bound for bulk transfers: a call's bytes over a bare TCP socket, with no processing.

#ifndef TILECAST_TESTS_BENCH_BARE_TCP_H_
#define TILECAST_TESTS_BENCH_BARE_TCP_H_

#include <span>
#include <string_view>

#include "absl/status/status.h"

namespace tilecast::bench {

// Every byte of a reply.
inline constexpr char kTcpFiller = 'x';

// Serves a loopback port, writing while it reads, like a streaming server. Returns only on failure.
absl::Status ServeTcp(int port);

class TcpClient {
 public:
  // A connection failure is reported by Exchange.
  explicit TcpClient(int port);
  TcpClient(const TcpClient&) = delete;
  TcpClient& operator=(const TcpClient&) = delete;
  ~TcpClient();

  // Sends `input` while it fills `output`. REQUIRES: neither is empty.
  absl::Status Exchange(std::string_view input, std::span<char> output) const;

 private:
  int socket_;
};

}  // namespace tilecast::bench

#endif  // TILECAST_TESTS_BENCH_BARE_TCP_H_
