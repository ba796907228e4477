// The server's connection to PostgreSQL.

#include "tests/support/postgres.h"

#include <string>
#include <vector>

#include "tests/service/service_test.h"

namespace tilecast::test {
namespace {

class PostgresTest : public ServiceTest {
 protected:
  PostgresProcess database_;
};

TEST_F(PostgresTest, MultiHostUrlSelectsThePrimary) {
  PostgresProcess standby;
  standby.RestartAsStandby();
  StartServer({"--registry", standby.url() + "," + database_.host()});
  EXPECT_THAT(RegisterSpec("name: 'a' dtype: DT_BOOL"), Succeeds());
  EXPECT_EQ(database_.RunSql("SELECT count(*) FROM tilecast_specs"), "1\n");
}

TEST_F(PostgresTest, HonorsConnectTimeoutFromTheEnvironment) {
  // The option delays each connection by more than the default timeout of 3 seconds.
  const std::vector<std::string> server_command =
      ServerProcess::Command({"--registry", database_.url() + "&options=-cpost_auth_delay%3D4"});
  Process with_default(server_command);
  std::vector<std::string> command = {"env", "PGCONNECT_TIMEOUT=60"};
  command.append_range(server_command);
  Process with_variable(command);

  EXPECT_TRUE(with_default.WaitForLog("timeout expired")) << with_default.ReadStderr();
  EXPECT_TRUE(with_variable.WaitForLog("listening on")) << with_variable.ReadStderr();
}

TEST_F(PostgresTest, CancelsAQueryThatTimesOut) {
  StartServer({"--registry", database_.url()});
  const Process lock_holder({"psql", "--no-psqlrc", "--command",
                             "LOCK tilecast_revisions; SELECT pg_sleep(120)", database_.url()});
  const auto get_blocked_backend = [&] {
    return database_.RunSql(
        "SELECT pid FROM pg_stat_activity "
        "WHERE application_name = 'tilecast' AND wait_event_type = 'Lock'");
  };
  std::string backend;
  ASSERT_TRUE(WaitUntil([&] { return !(backend = get_blocked_backend()).empty(); }));
  ASSERT_TRUE(server_->WaitForLog("PostgreSQL did not respond within 5s"));
  EXPECT_TRUE(WaitUntil([&] { return !get_blocked_backend().contains(backend); }));
}

}  // namespace
}  // namespace tilecast::test
