// A real PostgreSQL, from the programs on PATH.

#ifndef TILECAST_TESTS_SUPPORT_POSTGRES_H_
#define TILECAST_TESTS_SUPPORT_POSTGRES_H_

#include <optional>
#include <string>

#include "tests/support/process.h"

namespace tilecast::test {

// A new, empty cluster that is running, and listens only on a Unix socket.
class PostgresProcess {
 public:
  PostgresProcess();
  PostgresProcess(const PostgresProcess&) = delete;
  PostgresProcess& operator=(const PostgresProcess&) = delete;
  ~PostgresProcess() { Crash(); }

  std::string host() const { return temp_directory_.path(); }
  std::string url() const { return "postgresql:///postgres?user=tilecast&host=" + host(); }

  // Runs a statement with psql, and returns what it prints.
  std::string RunSql(const std::string& statement) const;

  void Start();
  void RestartAsStandby();  // It then accepts only reads.
  void Crash();             // Immediate shutdown, without a checkpoint.

 private:
  TempDir temp_directory_;
  std::optional<Process> process_;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_POSTGRES_H_
