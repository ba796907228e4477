// --local and --specs.

#include <filesystem>
#include <utility>

#include "tests/client/cli.h"

namespace tilecast::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Backends, CliBackendTest, ::testing::Bool(),
                         [](const auto& info) { return info.param ? "Local" : "Server"; });

class CliLocalTest : public CliTest {
 protected:
  CliLocalTest() {
    std::filesystem::create_directory(spec_directory);
    GetOutput({"spec", "register", action_file,
               temp_directory.Write("specs/label.pbtxt", "dtype: DT_STRING")});
  }

  CommandResult RunLocal(Strings arguments) const {
    arguments.insert(arguments.begin(), {TILECAST_CLI_PATH, "--local", "--specs", action_file,
                                         "--specs", spec_directory});
    return RunProcess(arguments);
  }

  // Checks that the server and --local agree, and returns all that they print.
  std::string RunOnBothBackends(int expected_status, const Strings& arguments) const {
    SCOPED_TRACE(::testing::PrintToString(arguments));
    const CommandResult remote = RunCli(arguments);
    const CommandResult local = RunLocal(arguments);
    EXPECT_EQ(remote.status, expected_status) << remote.errors;
    EXPECT_EQ(local.status, expected_status) << local.errors;
    EXPECT_EQ(local.output, remote.output);
    EXPECT_EQ(local.errors, remote.errors);
    return local.output + local.errors;
  }

  const std::string spec_directory = temp_directory / "specs";
  const std::string action_file = temp_directory.Write(
      "action.json", R"({"dtype": "float32", "shape": [2], "minimum": -1, "maximum": [1, 2]})");
};

TEST_F(CliLocalTest, MatchesServerOutputAndExitStatus) {
  const std::vector<std::pair<int, Strings>> cases = {
      {0, {"spec", "list"}},
      {0, {"spec", "get", "action"}},
      {4, {"spec", "get", "missing"}},
      {4, {"spec", "get", "action", "--version", "2"}},
      {0, {"validate", "[0, 2]", "--spec", "action"}},
      {0, {"validate", "'cat'", "--spec", "label", "--spec-version", "1"}},
      {1, {"validate", "[[2, 2], [nan, -3]]", "--spec", "action", "--batch-dims", "1"}},
      {1, {"validate", "[0]", "--spec", "action"}},
      {1, {"validate", "[0, 0]", "--spec", "action", "--dtype", "int8"}},
      {4, {"validate", "1", "--spec", "missing"}},
      {1, {"cast", "[5, 0]", "--spec", "action", "--to", "half"}},
      {1, {"cast", "[5, 0]", "--to", "float32", "--output-spec", "action"}},
      {1, {"cast", "[300, 400]", "--to", "int8", "--dry-run"}},
      {1, {"cast", "[300, 400]", "--to", "int8"}},
      {0, {"tile", "[1]", "--multiples", "1000000", "--dry-run"}},
      {2, {"tile", "[1]", "--multiples", "1,1"}},
      {4, {"tile", "[1]", "--multiples", "100000000000000"}},
      {4, {"cast", "'a'", "--to", "int8"}},
  };
  for (auto [expected_status, arguments] : cases) {
    RunOnBothBackends(expected_status, arguments);
    arguments.emplace_back("--json");
    RunOnBothBackends(expected_status, arguments);
  }
}

TEST_F(CliLocalTest, ClipsToASpec) {
  const auto clip = [&](int expected_status, Strings arguments) {
    arguments.insert(arguments.begin(),
                     {"transform", "--cast", "float32", "--clip-spec", "action"});
    return RunOnBothBackends(expected_status, arguments);
  };
  EXPECT_EQ(clip(0, {"[-5, 5]"}), "[-1.  2.]\n");
  EXPECT_EQ(clip(0, {"[[5, 5]]", "--clip-batch-dims", "1", "--clip-spec-version", "1"}),
            "[[1. 2.]]\n");
  EXPECT_THAT(clip(1, {"[0, nan]"}), HasSubstr("[1]      not a number"));
  EXPECT_THAT(clip(1, {"[0]"}), HasSubstr("all      wrong shape"));
  EXPECT_THAT(clip(1, {"[0, nan]", "--json"}),
              HasSubstr(R"("stage": "op", "op_index": 1, "spec": "action", "spec_version": 1)"));
  clip(4, {"[0, 0]", "--clip-spec-version", "2"});
}

TEST_F(CliLocalTest, RejectsCommandsAndFlagsThatNeedAServer) {
  for (const Strings& arguments :
       {Strings{"health"}, Strings{"bench"}, Strings{"spec", "register", action_file},
        Strings{"spec", "delete", "action"},
        Strings{"spec", "list", "--server", server.address()}}) {
    const CommandResult result = RunLocal(arguments);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.errors, HasSubstr("--local"));
  }
  EXPECT_THAT(GetErrors(2, {"spec", "list", "--specs", action_file}), HasSubstr("--local"));
}

TEST_F(CliLocalTest, IgnoresTheServerVariable) {
  EXPECT_EQ(RunProcess({"env", "TILECAST_SERVER=" + server.address(), TILECAST_CLI_PATH, "--local",
                        "spec", "list", "--json"})
                .output,
            "[]\n");
}

TEST_F(CliLocalTest, ReportsInvalidAndSkippedSpecFiles) {
  for (const std::string& path : {temp_directory / "missing.pbtxt",
                                  temp_directory.Write("invalid.pbtxt", "dtype: DT_VARIANT")}) {
    const CommandResult result = RunLocal({"--specs", path, "spec", "list"});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.errors, HasSubstr(path));
  }
  temp_directory.Write("specs/notes.txt", "");
  EXPECT_THAT(RunLocal({"spec", "list"}).errors, HasSubstr("notes.txt"));
}

}  // namespace
}  // namespace tilecast::test
