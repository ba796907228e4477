// The server's command line.

#ifndef TILECAST_SERVER_FLAGS_H_
#define TILECAST_SERVER_FLAGS_H_

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "server/options.h"

namespace tilecast {

struct Flags {
  ServerOptions server;
  std::string registry;
  std::vector<std::filesystem::path> spec_paths;
  std::string log_level;
  std::string log_format;
};

// Reads flags and their environment variables. For --help, --version or a usage error, prints the
// message and returns the exit status instead.
std::variant<Flags, int> ParseFlags(int argc, const char* const* argv);

}  // namespace tilecast

#endif  // TILECAST_SERVER_FLAGS_H_
