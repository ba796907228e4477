#include "server/registry/registry.h"

#include <sqlite3.h>

#include <filesystem>
#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "server/registry/spec_files.h"
#include "tests/support/in_process.h"
#include "tests/support/matchers.h"
#include "tests/support/postgres.h"
#include "tests/support/process.h"
#include "tests/support/protos.h"

namespace tilecast::test {
namespace {

std::string MakeSpecText(const std::string& name, int maximum) {
  return absl::StrCat("name: '", name,
                      "' dtype: DT_INT32 maximum { dtype: DT_INT32 int_val: ", maximum, " }");
}

class RegistryTest : public testing::Test {
 protected:
  void ReopenRegistry(const Limits& limits = {}) {
    registry_.reset();
    registry_ = OpenRegistry(location_, limits).value();
  }

  absl::StatusOr<int64_t> RegisterWithMaximum(const std::string& name, int maximum) {
    return Register(*registry_,
                    Parse<tensorflow::BoundedTensorSpecProto>(MakeSpecText(name, maximum)));
  }

  // 0 if no spec has this name.
  int64_t GetLatestVersion(const std::string& name) {
    const absl::StatusOr<SpecPtr> spec = registry_->GetSnapshot().Find(name, 0);
    return spec.ok() ? (*spec)->version : 0;
  }

  absl::Status LoadSpecFiles(const std::filesystem::path& path) {
    return RegisterSpecFiles({&path, 1}, *registry_);
  }

  // Runs `sql` on a second connection, which stays open while the result is held.
  std::shared_ptr<sqlite3> RunSql(const std::string& sql) {
    sqlite3* db = nullptr;
    EXPECT_EQ(sqlite3_open(location_.c_str(), &db), SQLITE_OK);
    EXPECT_EQ(sqlite3_exec(db, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
        << sqlite3_errmsg(db);
    return {db, sqlite3_close};
  }

  void ExpectOpenFailsWithoutWriting(absl::StatusCode code, const std::string& expected_error) {
    const std::string before = ReadFileContents(location_);
    EXPECT_THAT(OpenRegistry(location_), Fails(code, expected_error));
    EXPECT_TRUE(ReadFileContents(location_) == before);
  }

  const TempDir temp_directory_;
  const TempDir spec_directory_;
  std::string location_ = temp_directory_ / "registry.db";
  std::unique_ptr<Registry> registry_ = OpenRegistry(location_).value();
};

class RegistryBackendTest : public RegistryTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "PostgreSQL") location_ = postgres_.emplace().url();
    ReopenRegistry();
  }
  void TearDown() override { registry_.reset(); }

  void SetFormatVersion(const std::string& version) {
    if (postgres_) {
      postgres_->RunSql("UPDATE tilecast_format SET version = " + version);
    } else {
      RunSql("PRAGMA user_version = " + version);
    }
  }

  std::optional<PostgresProcess> postgres_;
};

INSTANTIATE_TEST_SUITE_P(On, RegistryBackendTest, testing::Values("SQLite", "PostgreSQL"),
                         [](const auto& test) { return test.param; });

TEST_P(RegistryBackendTest, StoresLargeBounds) {
  ASSERT_THAT(Register(*registry_, Parse<tensorflow::BoundedTensorSpecProto>(
                                       "name: 'a' dtype: DT_FLOAT shape { unknown_rank: true } "
                                       "minimum { dtype: DT_FLOAT tensor_shape { dim { size: "
                                       "3000000 } } float_val: [1, 2] }")),
              Succeeds());
  ReopenRegistry();
  EXPECT_EQ(registry_->GetSnapshot().Find("a", 1).value()->proto.minimum().tensor_content().size(),
            12'000'000);
}

// While it exists, SQLite cannot create temporary files. An environment variable cannot do that,
// since SQLite falls back to /tmp and the working directory.
class NoTempFilesVfs {
 public:
  NoTempFilesVfs() {
    vfs_.zName = "no-temp-files";
    vfs_.xOpen = [](sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags,
                    int* result_flags) {
      if (path != nullptr)
        return sqlite3_vfs_find("unix")->xOpen(vfs, path, file, flags, result_flags);
      file->pMethods = nullptr;
      return SQLITE_CANTOPEN;
    };
    sqlite3_vfs_register(&vfs_, /*makeDflt=*/1);
  }
  NoTempFilesVfs(const NoTempFilesVfs&) = delete;
  NoTempFilesVfs& operator=(const NoTempFilesVfs&) = delete;
  ~NoTempFilesVfs() {
    sqlite3_vfs_unregister(&vfs_);
    sqlite3_vfs_register(sqlite3_vfs_find("unix"), /*makeDflt=*/1);
  }

 private:
  sqlite3_vfs vfs_ = *sqlite3_vfs_find("unix");
};

TEST_F(RegistryTest, NeedsNoTemporaryFilesAndLittleMemoryForLargeSpecs) {
  constexpr int kVersionCount = 24;
  const auto make_spec_text = [](int maximum) {
    const std::string shape = "{ dim { size: 224 } dim { size: 224 } dim { size: 3 } }";
    return absl::StrCat("name: 'image' dtype: DT_FLOAT shape ", shape,
                        " maximum { dtype: DT_FLOAT tensor_shape ", shape, " float_val: [0, ",
                        maximum, "] }");
  };
  const NoTempFilesVfs vfs;
  sqlite3_memory_highwater(/*resetFlag=*/1);
  for (int version = 1; version <= kVersionCount; ++version) {
    ReopenRegistry();
    const std::string text = make_spec_text(version);
    EXPECT_THAT(
        version % 2 == 0
            ? LoadSpecFiles(spec_directory_.Write("image.pbtxt", text))
            : Register(*registry_, Parse<tensorflow::BoundedTensorSpecProto>(text)).status(),
        Succeeds());
  }
  ReopenRegistry();
  EXPECT_EQ(registry_->GetSnapshot().CountVersions("image"), kVersionCount);
  EXPECT_THAT(registry_->Delete("image"), Succeeds());
  registry_.reset();
  // The versions take 14 MiB in all.
  EXPECT_THAT(sqlite3_memory_highwater(/*resetFlag=*/0),
              testing::AllOf(testing::Gt(0), testing::Lt(8 * kMiB)));
}

TEST_P(RegistryBackendTest, NeverReusesAVersionNumber) {
  EXPECT_EQ(RegisterWithMaximum("a", 1).value(), 1);
  EXPECT_EQ(RegisterWithMaximum("a", 1).value(), 1);
  EXPECT_EQ(RegisterWithMaximum("a", 2).value(), 2);
  EXPECT_EQ(RegisterWithMaximum("a", 1).value(), 3);
  EXPECT_EQ(RegisterWithMaximum("b", 1).value(), 1);
  const SpecPtr deleted_spec = registry_->GetSnapshot().Find("a", 2).value();

  ASSERT_THAT(registry_->Delete("a"), Succeeds());
  EXPECT_THAT(registry_->Delete("a"), Fails(kNotFound, R"("a")"));
  EXPECT_EQ(deleted_spec->proto.maximum().tensor_content(), PackValues<int32_t>({2}));
  ReopenRegistry();
  EXPECT_EQ(GetLatestVersion("a"), 0);
  EXPECT_EQ(RegisterWithMaximum("a", 1).value(), 4);
  EXPECT_THAT(registry_->GetSnapshot().Find("a", 3), Fails(kNotFound, "no version 3"));
}

TEST_P(RegistryBackendTest, StoresArbitraryTextAsAName) {
  for (const char* name :
       {R"(x\'); DROP TABLE tilecast_specs; --)", R"(a\0b)", "a", "größe:0", "1", "01"}) {
    EXPECT_EQ(RegisterWithMaximum(name, 1).value(), 1) << name;
  }
  ReopenRegistry();
  EXPECT_EQ(registry_->GetSnapshot().name_count(), 6);
  EXPECT_EQ(GetLatestVersion(std::string("a\0b", 3)), 1);
}

TEST_P(RegistryBackendTest, AppliesLimitsOnlyToNewVersions) {
  Limits limits;
  limits.specs.value = 2;
  limits.versions.value = 2;
  limits.name_length.value = 3;
  ReopenRegistry(limits);
  for (const auto& [name, maximum] : {std::pair{"a", 1}, {"a", 2}, {"b", 1}, {"a", 2}}) {
    EXPECT_THAT(RegisterWithMaximum(name, maximum), Succeeds());
  }
  EXPECT_THAT(RegisterWithMaximum("a", 3), Fails(kResourceExhausted, "--max-versions"));
  EXPECT_THAT(RegisterWithMaximum("c", 1), Fails(kResourceExhausted, "--max-specs"));
  EXPECT_THAT(RegisterWithMaximum("long", 1), Fails(kResourceExhausted, "--max-name-length"));

  limits.specs.value = limits.spec_size.value = 1;
  ReopenRegistry(limits);
  EXPECT_EQ(registry_->GetSnapshot().name_count(), 2);
  ReopenRegistry({.memory_budget = 4000});
  EXPECT_THAT(RegisterWithMaximum("c", 1), Fails(kResourceExhausted, "--max-registry-size"));
}

TEST_F(RegistryTest, OpensFormatVersion1) {
  registry_.reset();
  temp_directory_.Write("registry.db", ReadFileContents(TILECAST_TEST_DATA "/registry-v1.db"));
  ReopenRegistry();
  const CatalogSnapshot catalog = registry_->GetSnapshot();
  EXPECT_EQ(catalog.name_count(), 2);
  EXPECT_EQ(catalog.Find("action", 1).value()->proto.maximum().tensor_content(),
            PackValues<int32_t>({5, 5, 1}));
  EXPECT_EQ(catalog.Find("action", 2).value()->proto.maximum().tensor_content(),
            PackValues<int32_t>({9}));
  EXPECT_EQ(catalog.Find("observation/größe", 0).value()->shape, (Shape{kAnySize, 4}));
  // "gone" was loaded from a file, and then deleted.
  ASSERT_THAT(LoadSpecFiles(spec_directory_.Write("gone.pbtxt", MakeSpecText("gone", 1))),
              Succeeds());
  EXPECT_EQ(GetLatestVersion("gone"), 0);
  EXPECT_EQ(RegisterWithMaximum("gone", 1).value(), 2);
}

TEST_F(RegistryTest, RejectsAFileInUse) {
  ExpectOpenFailsWithoutWriting(kUnavailable, "in use by another");
}

TEST_P(RegistryBackendTest, RejectsANewerFormatWithoutModifyingIt) {
  ASSERT_THAT(RegisterWithMaximum("a", 1), Succeeds());
  registry_.reset();
  SetFormatVersion("2");
  EXPECT_THAT(OpenRegistry(location_),
              Fails(kFailedPrecondition, "format version 2, from a newer release"));
  SetFormatVersion("1");
  ReopenRegistry();
  EXPECT_EQ(GetLatestVersion("a"), 1);
}

TEST_F(RegistryTest, RejectsAnotherProgramsFile) {
  registry_.reset();
  temp_directory_.Write("registry.db", "");
  RunSql("CREATE TABLE invoices (id)");
  ExpectOpenFailsWithoutWriting(kFailedPrecondition, "another program");
  temp_directory_.Write("registry.db", std::string(5000, 'x'));
  ExpectOpenFailsWithoutWriting(kDataLoss, "not a registry");
}

TEST_F(RegistryTest, RejectsADamagedFile) {
  ASSERT_THAT(RegisterWithMaximum("a", 0x41424344), Succeeds());
  ASSERT_THAT(RegisterWithMaximum("a", 2), Succeeds());
  registry_.reset();
  const std::string original = ReadFileContents(location_);

  std::string changed_bound = original;
  changed_bound.at(original.find("DCBA")) = 'E';
  temp_directory_.Write("registry.db", changed_bound);
  ExpectOpenFailsWithoutWriting(kDataLoss, R"(spec "a" is damaged)");

  temp_directory_.Write("registry.db", original.substr(0, original.size() / 2));
  ExpectOpenFailsWithoutWriting(kDataLoss, "damaged");

  temp_directory_.Write("registry.db", original);
  RunSql("DELETE FROM tilecast_specs WHERE version = 2");
  ExpectOpenFailsWithoutWriting(kDataLoss, "are missing");
}

TEST_F(RegistryTest, ServesLookupsWhileTheFileIsLockedOrDeleted) {
  ASSERT_THAT(RegisterWithMaximum("a", 1), Succeeds());
  {
    const std::shared_ptr<sqlite3> lock = RunSql("BEGIN EXCLUSIVE");
    EXPECT_THAT(RegisterWithMaximum("a", 2), Fails(kUnavailable, "locked"));
    EXPECT_EQ(GetLatestVersion("a"), 1);
  }
  EXPECT_EQ(RegisterWithMaximum("a", 2).value(), 2);
  std::filesystem::remove(location_);
  EXPECT_THAT(registry_->Delete("a"), Fails(kUnavailable, "moved or deleted"));
  EXPECT_EQ(GetLatestVersion("a"), 2);
}

TEST_P(RegistryBackendTest, ReloadingAFileRevertsNoLaterChange) {
  spec_directory_.Write("a.pbtxt", MakeSpecText("a", 1));
  const auto restart = [&] {
    ReopenRegistry();
    EXPECT_THAT(LoadSpecFiles(spec_directory_.path()), Succeeds());
    return GetLatestVersion("a");
  };
  EXPECT_EQ(restart(), 1);
  ASSERT_THAT(RegisterWithMaximum("a", 2), Succeeds());
  EXPECT_EQ(restart(), 2);
  spec_directory_.Write(
      "a.pbtxt", "# Reworded.\nname: 'a' dtype: DT_INT32 maximum { dtype: DT_FLOAT float_val: 1 }");
  EXPECT_EQ(restart(), 2);
  ASSERT_THAT(registry_->Delete("a"), Succeeds());
  EXPECT_EQ(restart(), 0);
  spec_directory_.Write("a.pbtxt", MakeSpecText("a", 7));
  EXPECT_EQ(restart(), 3);
}

TEST_F(RegistryTest, LoadsADirectoryWithEveryFormat) {
  spec_directory_.Write("text.pbtxt", "dtype: DT_BOOL");
  spec_directory_.Write("b.JSON", R"({"name": "json", "dtype": "DT_BOOL"})");
  spec_directory_.Write(
      "c.pb",
      Parse<tensorflow::BoundedTensorSpecProto>(MakeSpecText("binary", 1)).SerializeAsString());
  spec_directory_.Write("policy.pbtxt", R"(named_tuple_value { name: 'TimeStep'
      values { key: 'reward' value { tensor_spec_value { name: 'x' dtype: DT_FLOAT } } }
      values { key: 'info' value { none_value {} } }
      values { key: 'observation' value { dict_value { fields { key: 'arm' value { tuple_value {
          values { bounded_tensor_spec_value { name: 'x' dtype: DT_INT8 } } } } } } } } })");
  std::filesystem::create_directory(spec_directory_ / "directory.json");
  spec_directory_.Write("README.md", "Not a spec.");
  spec_directory_.Write("._b.json", "Nor this.");
  ASSERT_THAT(LoadSpecFiles(spec_directory_.path()), Succeeds());
  std::vector<std::string> names;
  for (const SpecPtr& spec : registry_->GetSnapshot().ListLatest("", 10))
    names.emplace_back(spec->proto.name());
  EXPECT_THAT(names, testing::ElementsAre("binary", "json", "policy/observation/arm/0",
                                          "policy/reward", "text"));
}

TEST_F(RegistryTest, RegistersNothingIfAFileIsInvalid) {
  spec_directory_.Write("a.pbtxt", MakeSpecText("a", 1));
  spec_directory_.Write("b.pbtxt", MakeSpecText("a", 2));
  EXPECT_THAT(LoadSpecFiles(spec_directory_.path()),
              Fails(kInvalidArgument, R"(b.pbtxt: spec "a" is also in )"));
  spec_directory_.Write("b.pbtxt", "name: 'b'\nmaximun {}");
  EXPECT_THAT(LoadSpecFiles(spec_directory_.path()), Fails(kInvalidArgument, "b.pbtxt: line 2"));
  spec_directory_.Write("b.pbtxt", "name: 'b'");
  EXPECT_THAT(LoadSpecFiles(spec_directory_.path()),
              Fails(kInvalidArgument, R"(b.pbtxt: spec "b": the dtype)"));
  EXPECT_THAT(LoadSpecFiles(spec_directory_ / "absent.pbtxt"), Fails(kNotFound, "absent.pbtxt"));
  spec_directory_.Write("b.pbtxt", MakeSpecText("b", 2));
  Limits limits;
  limits.specs.value = 1;
  ReopenRegistry(limits);
  EXPECT_THAT(LoadSpecFiles(spec_directory_.path()), Fails(kResourceExhausted, "--max-specs"));
  ReopenRegistry();
  EXPECT_EQ(registry_->GetSnapshot().name_count(), 0);
}

}  // namespace
}  // namespace tilecast::test
