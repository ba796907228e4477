// The server's command line and environment variables.

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/service/service_test.h"

namespace tilecast::test {
namespace {

class FlagsTest : public ServiceTest {
 protected:
  // Runs the server in `temp_directory_`, under `env` with `variables`.
  Process RunServer(const std::vector<std::string>& variables,
                    const std::vector<std::string>& flags) const {
    std::vector<std::string> command = {"env", "--chdir", temp_directory_.path()};
    command.append_range(variables);
    command.append_range(ServerProcess::Command(flags));
    return Process(command);
  }

  void ExpectUsageError(const std::vector<std::string>& variables,
                        const std::vector<std::string>& flags,
                        const std::string& expected_error) const {
    Process server = RunServer(variables, flags);
    ASSERT_TRUE(server.WaitForLog(expected_error)) << expected_error << "\n" << server.ReadStderr();
    EXPECT_EQ(server.Wait(), 2) << expected_error;
  }

  const TempDir temp_directory_;
};

TEST_F(FlagsTest, RejectsEveryEmptyFlagAndVariable) {
  const std::string help = RunOrThrow(ServerProcess::Command({"--help"}));
  int flag_count = 0;
  for (std::string_view line : absl::StrSplit(help, '\n')) {
    line = absl::StripLeadingAsciiWhitespace(line);
    const std::string flag(line.substr(0, line.find(' ')));
    if (!flag.starts_with("--") || flag == "--version") continue;
    const std::string variable =
        "TILECAST_" + absl::AsciiStrToUpper(absl::StrReplaceAll(flag.substr(2), {{"-", "_"}}));
    ExpectUsageError({variable + "="}, {}, variable + ": the variable is set but empty");
    ExpectUsageError({}, {flag + "="}, flag + ": the value is empty");
    ++flag_count;
  }
  EXPECT_GE(flag_count, 30);
  ExpectUsageError({}, {"--tokens", ""}, "--tokens: the value is empty");
  ExpectUsageError({}, {"--specs", "a.pbtxt", ""}, "--specs: the value is empty");
}

TEST_F(FlagsTest, NeverTakesAFlagAsAValue) {
  ExpectUsageError({}, {"--registry=", "--require-spec"}, "--registry: the value is empty");
  ExpectUsageError({}, {"--registry", "--require-spec"}, "--registry: the value is missing");
  for (const char* value : {"--requre-spec", "--max-op=3", "--"}) {
    ExpectUsageError({}, {"--registry", value}, "--registry: the value is missing");
  }
  EXPECT_TRUE(std::filesystem::is_empty(temp_directory_.path()));

  Process server = RunServer({}, {"--specs=--absent"});
  EXPECT_TRUE(server.WaitForLog("--absent: ")) << server.ReadStderr();
  EXPECT_EQ(server.Wait(), 1);
}

TEST_F(FlagsTest, RejectsAnInvalidBooleanVariable) {
  ExpectUsageError({"TILECAST_REQUIRE_SPEC=maybe"}, {}, "--require-spec");
}

TEST_F(FlagsTest, PassesValuesAsTyped) {
  for (const std::string value : {"{}", "[a,b]", "[[aa]]", "%%", "++", "\"a\"", "'a'", "a=b c"}) {
    Process server = RunServer({}, {"--registry", value});
    EXPECT_TRUE(server.WaitForLog("in registry " + value + ";")) << server.ReadStderr();
    EXPECT_TRUE(std::filesystem::remove(temp_directory_ / value)) << value;

    std::filesystem::create_directory(temp_directory_ / value);
    temp_directory_.Write(value + "/a.pbtxt", "dtype: DT_BOOL");
    Process with_flag = RunServer({}, {"--specs", value});
    EXPECT_TRUE(with_flag.WaitForLog("1 spec in")) << value << with_flag.ReadStderr();
    Process with_variable = RunServer({"TILECAST_SPECS=" + value}, {});
    EXPECT_TRUE(with_variable.WaitForLog("1 spec in")) << value << with_variable.ReadStderr();
  }
}

TEST_F(FlagsTest, SpecsTakesSeveralPaths) {
  for (const char* file : {"a.pbtxt", "b.pbtxt", "c.pbtxt"}) {
    temp_directory_.Write(file, "dtype: DT_BOOL");
  }
  Process server = RunServer({}, {"--specs", "a.pbtxt", "b.pbtxt", "--specs=c.pbtxt"});
  EXPECT_TRUE(server.WaitForLog("3 specs in")) << server.ReadStderr();
}

}  // namespace
}  // namespace tilecast::test
