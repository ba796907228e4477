#include "tests/support/postgres.h"

#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <vector>

namespace tilecast::test {
namespace {

// PostgreSQL refuses to run as root, so root runs it in a user namespace with another user ID.
std::vector<std::string> WrapAsNonRoot(std::vector<std::string> command) {
  if (geteuid() == 0)
    command.insert(command.begin(), {"unshare", "--map-user=1000", "--map-group=1000"});
  return command;
}

}  // namespace

PostgresProcess::PostgresProcess() {
  RunOrThrow(WrapAsNonRoot({"initdb", "--no-sync", "--no-locale", "--auth=trust",
                            "--username=tilecast", temp_directory_ / "data"}));
  Start();
}

std::string PostgresProcess::RunSql(const std::string& statement) const {
  return RunOrThrow(
      {"psql", "--no-psqlrc", "--no-align", "--tuples-only", "--command", statement, url()});
}

void PostgresProcess::Start() {
  process_.emplace(WrapAsNonRoot({"postgres", "-D", temp_directory_ / "data", "-k",
                                  temp_directory_.path(), "--listen_addresses=", "--fsync=off"}));
  if (!process_->WaitForLog("database system is ready to accept")) {
    throw std::runtime_error("PostgreSQL did not start:\n" + process_->ReadStderr());
  }
}

void PostgresProcess::RestartAsStandby() {
  if (process_) {
    process_->Signal(SIGINT);  // A standby without a primary opens only after a clean shutdown.
    process_->Wait();
  }
  temp_directory_.Write("data/standby.signal", "");
  Start();
}

void PostgresProcess::Crash() {
  if (!process_) return;
  process_->Signal(SIGQUIT);
  process_->Wait();
}

}  // namespace tilecast::test
