// The registry on real databases, with failures injected around COMMIT.

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "server/registry/registry.h"
#include "tests/support/matchers.h"
#include "tests/support/postgres.h"
#include "tests/support/process.h"

namespace tilecast::test {
namespace {

// Forwards to a real database. The next COMMIT applies `commit_fault`.
class FaultyDatabase final : public Database {
 public:
  struct CommitFault {
    bool is_executed = true;
    bool returns_error = false;
    bool goes_offline = false;
  };

  explicit FaultyDatabase(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  absl::Status Query(const std::string& sql, std::initializer_list<Value> parameters,
                     RowVisitor visit) override {
    if (is_offline) return absl::UnavailableError("injected outage");
    if (std::this_thread::get_id() == test_thread_) ++test_thread_query_count;
    if (sql != "COMMIT") return database_->Query(sql, parameters, visit);
    const CommitFault fault = std::exchange(commit_fault, {});
    if (fault.is_executed) EXPECT_THAT(database_->Execute(sql), Succeeds());
    is_offline = fault.goes_offline;
    return fault.returns_error ? absl::UnavailableError("injected error") : absl::OkStatus();
  }

  const std::string& name() const override { return database_->name(); }
  bool is_shared() const override { return database_->is_shared(); }
  absl::Status BeginWrite() override { return database_->BeginWrite(); }
  void Rollback() override { database_->Rollback(); }
  absl::StatusOr<int64_t> ReadFormatVersion() override { return database_->ReadFormatVersion(); }
  absl::Status WriteFormatVersion(int64_t version) override {
    return database_->WriteFormatVersion(version);
  }

  CommitFault commit_fault;
  std::atomic<bool> is_offline = false;
  int test_thread_query_count = 0;  // Excludes the registry's polling.

 private:
  std::unique_ptr<Database> database_;
  const std::thread::id test_thread_ = std::this_thread::get_id();
};

class RegistryFailureTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string location =
        GetParam() == "PostgreSQL" ? postgres_.emplace().url() : temp_directory_ / "registry.db";
    auto database = std::make_unique<FaultyDatabase>(OpenDatabase(location).value());
    database_ = database.get();
    registry_ = Registry::Open(std::move(database), {}).value();
  }

  Spec CompileSpec(const std::string& name, tensorflow::DataType dtype = tensorflow::DT_BOOL) {
    tensorflow::BoundedTensorSpecProto proto;
    proto.set_name(name);
    proto.set_dtype(dtype);
    return registry_->Compile(proto).value();
  }

  absl::StatusOr<SpecPtr> Find(std::string_view name) {
    return registry_->GetSnapshot().Find(name, 0);
  }

  const TempDir temp_directory_;
  std::optional<PostgresProcess> postgres_;
  FaultyDatabase* database_ = nullptr;
  std::unique_ptr<Registry> registry_;
};

INSTANTIATE_TEST_SUITE_P(On, RegistryFailureTest, testing::Values("SQLite", "PostgreSQL"),
                         [](const auto& test) { return test.param; });

TEST_P(RegistryFailureTest, ReportsSuccessIfTheDatabaseFailsAfterCommit) {
  database_->commit_fault = {.goes_offline = true};
  EXPECT_EQ(registry_->Register(CompileSpec("a")).value(), 1);
  EXPECT_THAT(Find("a"), Succeeds());

  database_->is_offline = false;
  database_->commit_fault = {.goes_offline = true};
  EXPECT_TRUE(WaitUntil([&] { return registry_->Delete("a").ok(); }));
  EXPECT_EQ(registry_->GetSnapshot().FindLatest("a"), nullptr);
}

TEST_P(RegistryFailureTest, ReportsSuccessIfOnlyTheReplyToCommitIsLost) {
  database_->commit_fault = {.returns_error = true};
  EXPECT_EQ(registry_->Register(CompileSpec("a")).value(), 1);
  EXPECT_THAT(Find("a"), Succeeds());
  database_->commit_fault = {.returns_error = true};
  EXPECT_THAT(registry_->Delete("a"), Succeeds());
  EXPECT_THAT(Find("a"), Fails(kNotFound, ""));
  EXPECT_EQ(registry_->Register(CompileSpec("a")).value(), 2);
}

TEST_P(RegistryFailureTest, PublishesNothingIfCommitFails) {
  database_->commit_fault = {.is_executed = false, .returns_error = true};
  EXPECT_THAT(registry_->Register(CompileSpec("a")),
              Fails(kUnavailable, "cannot be changed: injected error"));
  EXPECT_THAT(Find("a"), Fails(kNotFound, ""));
  EXPECT_EQ(registry_->Register(CompileSpec("a")).value(), 1);
}

TEST_P(RegistryFailureTest, IsStaleUntilTheOutcomeOfCommitIsKnown) {
  ASSERT_THAT(registry_->Register(CompileSpec("a")), Succeeds());
  database_->commit_fault = {.returns_error = true, .goes_offline = true};
  EXPECT_THAT(registry_->Delete("a"), Fails(kUnavailable, "may or may not be stored"));
  EXPECT_TRUE(registry_->GetSnapshot().is_stale());

  database_->is_offline = false;
  EXPECT_TRUE(WaitUntil([&] { return absl::IsNotFound(Find("a").status()); }));
}

TEST_P(RegistryFailureTest, QueuedLookupsShareOneRefresh) {
  const Registry::Clock::time_point arrival_time = Registry::Clock::now();
  registry_->RefreshIfOlderThan(arrival_time);
  database_->test_thread_query_count = 0;
  for (int i = 0; i < 300; ++i) registry_->RefreshIfOlderThan(arrival_time);
  EXPECT_EQ(database_->test_thread_query_count, 0);

  registry_->RefreshIfOlderThan(Registry::Clock::time_point::max());
  EXPECT_GT(database_->test_thread_query_count, 0);
}

TEST_P(RegistryFailureTest, ReadersNeverSeePartOfATransaction) {
  constexpr int kSpecCount = 50;
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const std::vector<SpecPtr> specs = registry_->GetSnapshot().ListLatest("", kSpecCount);
      ASSERT_THAT(specs.size(), testing::AnyOf(0, kSpecCount));
      for (const SpecPtr& spec : specs) ASSERT_EQ(spec->version, specs.front()->version);
      std::this_thread::yield();
    }
  });
  for (const auto dtype : {tensorflow::DT_BOOL, tensorflow::DT_INT8, tensorflow::DT_FLOAT}) {
    std::vector<Spec> specs;
    specs.reserve(kSpecCount);
    for (int i = 0; i < kSpecCount; ++i) specs.push_back(CompileSpec(std::to_string(i), dtype));
    ASSERT_THAT(registry_->RegisterFromFiles(specs), Succeeds());
  }
  EXPECT_EQ(Find("0").value()->version, 3);
}

}  // namespace
}  // namespace tilecast::test
