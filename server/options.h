// The server's configuration.

#ifndef TILECAST_SERVER_OPTIONS_H_
#define TILECAST_SERVER_OPTIONS_H_

#include <string>

#include "absl/time/time.h"
#include "server/limits.h"

namespace tilecast {

// server/flags.cc documents each option. An empty path or address disables its feature.

struct SecurityOptions {
  std::string certificate;
  std::string key;
  std::string client_ca;
  std::string client_certificate_role;
  std::string tokens;
  bool insecure = false;
};

struct ServerOptions {
  std::string listen = "127.0.0.1:50051";
  std::string health_listen;
  std::string metrics_listen;
  SecurityOptions security;
  bool require_spec = false;
  bool allow_compression = false;
  Limits limits;
  absl::Duration stall_timeout = absl::Seconds(60);
  absl::Duration drain_delay;
  absl::Duration grace_period = absl::Seconds(20);
  absl::Duration max_connection_age;
};

}  // namespace tilecast

#endif  // TILECAST_SERVER_OPTIONS_H_
