// Servers that share one PostgreSQL.

#include <array>
#include <functional>
#include <set>
#include <thread>

#include "absl/strings/str_replace.h"
#include "tests/service/service_test.h"
#include "tests/support/postgres.h"

namespace tilecast::test {
namespace {

class ReplicasTest : public ServiceTest {
 protected:
  void SetUp() override { StartServer({"--registry", database_.url()}); }

  static absl::StatusOr<int64_t> RegisterOn(const Stubs& stubs, const std::string& name,
                                            int maximum = 1) {
    return stubs.RegisterSpec(Parse<tensorflow::BoundedTensorSpecProto>(absl::StrCat(
        "name: '", name,
        "' dtype: DT_UINT8 shape { unknown_rank: true } maximum { dtype: DT_UINT8 int_val: ",
        maximum, " }")));
  }

  Outcome TransformWithSpec(const std::string& name, int64_t version = 0) const {
    return TransformTensor(MakeZeroTensor(1), absl::StrCat("input_spec { name: '", name,
                                                           "' version: ", version, " }"));
  }

  PostgresProcess database_;
  const ServerProcess other_server_{{"--registry", database_.url()}};
  const Stubs other_stubs_{other_server_.address()};
};

TEST_F(ReplicasTest, EveryMethodFindsANewNameOrVersionImmediately) {
  const std::vector<std::function<absl::Status(const std::string&)>> calls = {
      [&](const auto& ref) {
        return TransformTensor(MakeZeroTensor(1), "output_spec " + ref).status;
      },
      [&](const auto& ref) {
        return TransformTensor(MakeZeroTensor(1), "ops { clip { spec " + ref + " } }").status;
      },
      [&](const auto& ref) {
        return stubs_
            ->TransformUpload(
                std::vector{MakeUploadHeader(Tensor(DT_UINT8, {0}), "input_spec " + ref)})
            .status;
      },
      [&](const auto& ref) {
        std::vector<v1::BatchRequest> batch(1);
        *batch[0].add_items() = MakeRequest(MakeZeroTensor(1), "input_spec " + ref);
        return stubs_->TransformBatch(batch)[0].status;
      },
      [&](const auto& ref) {
        auto request = Parse<v1::ValidateRequest>("spec " + ref);
        *request.mutable_tensor() = MakeZeroTensor(1);
        return stubs_->Validate(request).status();
      },
  };
  for (size_t i = 0; i < calls.size(); ++i) {
    const std::string name = std::to_string(i);
    ASSERT_EQ(RegisterOn(other_stubs_, name, 1).value(), 1);
    EXPECT_THAT(calls[i]("{ name: '" + name + "' }"), Succeeds());
    ASSERT_EQ(RegisterOn(other_stubs_, name, 2).value(), 2);
    EXPECT_THAT(calls[i]("{ name: '" + name + "' version: 2 }"), Succeeds());
    EXPECT_THAT(calls[i]("{ name: '" + name + "' version: 3 }"), Fails(kNotFound, "version 3"));
  }
}

TEST_F(ReplicasTest, LatestVersionsAndDeletesPropagate) {
  ASSERT_THAT(RegisterOn(*stubs_, "a", 1), Succeeds());
  ASSERT_EQ(RegisterOn(other_stubs_, "a", 2).value(), 2);
  EXPECT_TRUE(WaitUntil([&] { return TransformWithSpec("a").input_spec_version == 2; }));
  grpc::ClientContext context;
  v1::DeleteSpecResponse deleted;
  ASSERT_TRUE(
      other_stubs_.specs->DeleteSpec(&context, Parse<v1::DeleteSpecRequest>("name: 'a'"), &deleted)
          .ok());
  EXPECT_TRUE(WaitUntil([&] { return absl::IsNotFound(TransformWithSpec("a", 1).status); }));
  EXPECT_EQ(RegisterOn(*stubs_, "a", 2).value(), 3);
}

TEST_F(ReplicasTest, ConcurrentRegistrationsGetDistinctVersions) {
  std::array<int64_t, 24> versions{};
  {
    std::array<std::jthread, versions.size()> clients;
    for (int i = 0; i < std::ssize(clients); ++i) {
      clients[i] = std::jthread([&, i] {
        versions[i] = RegisterOn(i % 2 == 0 ? other_stubs_ : *stubs_, "a", i).value();
      });
    }
  }
  EXPECT_EQ(std::set(versions.begin(), versions.end()).size(), versions.size());
}

TEST_F(ReplicasTest, ConcurrentStartsCreateTheSchemaOnce) {
  database_.RunSql("CREATE DATABASE fresh");
  const TempDir spec_directory;
  const auto command =
      ServerProcess::Command({"--registry", database_.url() + "&dbname=fresh", "--specs",
                              spec_directory.Write("a.pbtxt", "dtype: DT_BOOL")});
  std::array<Process, 4> replicas = {Process(command), Process(command), Process(command),
                                     Process(command)};
  for (Process& replica : replicas) {
    EXPECT_TRUE(replica.WaitForLog("listening on")) << replica.ReadStderr();
    EXPECT_THAT(replica.ReadStderr(), testing::HasSubstr("1 spec in"));
  }
}

TEST_F(ReplicasTest, ServesKnownSpecsDuringAnOutageAndRecovers) {
  ASSERT_THAT(RegisterOn(*stubs_, "a"), Succeeds());
  database_.Crash();
  EXPECT_THAT(TransformWithSpec("a"), Succeeds());
  EXPECT_THAT(TransformWithSpec("b"), Fails(kUnavailable, "the registry is unreachable"));
  EXPECT_THAT(RegisterOn(*stubs_, "b"), Fails(kUnavailable, "the registry cannot be changed"));

  database_.Start();
  ASSERT_TRUE(server_->WaitForLog("reachable again"));
  EXPECT_THAT(TransformWithSpec("b"), Fails(kNotFound, ""));
  EXPECT_EQ(RegisterOn(*stubs_, "a", 2).value(), 2);
}

TEST_F(ReplicasTest, ReloadsADatabaseRestoredFromABackup) {
  const auto for_each_table = [&](const std::string& statement) {
    std::string script;
    for (const char* table : {"tilecast_names", "tilecast_specs", "tilecast_revisions"}) {
      absl::StrAppend(&script, absl::StrReplaceAll(statement, {{"@", table}}));
    }
    database_.RunSql(script);
  };
  ASSERT_THAT(RegisterOn(*stubs_, "a", 1), Succeeds());
  for_each_table("CREATE TABLE @_backup AS SELECT * FROM @;");
  for (const char* name : {"b", "c"}) ASSERT_THAT(RegisterOn(*stubs_, name), Succeeds());
  for_each_table("DELETE FROM @; INSERT INTO @ SELECT * FROM @_backup;");

  ASSERT_EQ(RegisterOn(*stubs_, "a", 2).value(), 2);
  EXPECT_EQ(TransformWithSpec("a").input_spec_version, 2);
  EXPECT_THAT(TransformWithSpec("b"), Fails(kNotFound, ""));
  EXPECT_TRUE(server_->WaitForLog("reverted to an earlier state"));
}

TEST_F(ReplicasTest, NeverLogsThePassword) {
  for (const std::string& url : {database_.url() + "&password=hunter2&dbname=absent",
                                 database_.url() + "&password=hunter2%zz",
                                 std::string("postgresql://me:p@hunter2@/db?host=/nonexistent"),
                                 std::string("postgresql:/me:hunter2@/db")}) {
    Process server(ServerProcess::Command({"--registry", url}));
    EXPECT_EQ(server.Wait(), 1);
    EXPECT_THAT(server.ReadStderr(), testing::HasSubstr("cannot open the registry"));
    EXPECT_THAT(server.ReadStderr(), testing::Not(testing::HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace tilecast::test
