// Simulates a client that reads its socket slowly.

#ifndef TILECAST_TESTS_SERVICE_THROTTLING_PROXY_H_
#define TILECAST_TESTS_SERVICE_THROTTLING_PROXY_H_

#include <cstdint>
#include <memory>
#include <string>

namespace tilecast::test {

// A TCP proxy on loopback that limits the rate at which it reads from the server. Like a real
// client, it drops a connection as soon as a write to the server fails.
class ThrottlingProxy {
 public:
  // `server_address` is 127.0.0.1:PORT or unix:PATH.
  ThrottlingProxy(const std::string& server_address, int64_t bytes_per_second);
  ThrottlingProxy(const ThrottlingProxy&) = delete;
  ThrottlingProxy& operator=(const ThrottlingProxy&) = delete;
  ~ThrottlingProxy();

  std::string GetAddress() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SERVICE_THROTTLING_PROXY_H_
