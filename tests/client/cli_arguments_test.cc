// Arguments and environment variables: each arrives as typed, or is rejected by name.

#include <array>

#include "tests/client/cli.h"

namespace tilecast::test {
namespace {

// CLI11 rewrites each of these, or takes it for syntax.
constexpr std::array kSpecialValues = {"{}",    "%%",     "[a,b]",     "[[aa]]", "[]",
                                       "\"a\"", "'a'",    "a=b",       "-inf",   "++",
                                       "list",  "health", "spec.list", " a "};

TEST_F(CliTest, PassesSpecNamesAsTyped) {
  for (const std::string name : kSpecialValues) {
    const std::string quoted = name == "\"a\"" ? R"("\"a\"")" : '"' + name + '"';
    EXPECT_THAT(GetOutput({"spec", "register", "--name", name, "--dtype", "int32", "--json"}),
                HasSubstr(R"("name": )" + quoted));
    EXPECT_THAT(GetOutput({"validate", "1", "--spec=" + name}), HasSubstr(quoted));
    EXPECT_EQ(GetOutput({"spec", "delete", name}), "deleted spec " + quoted + "\n");
  }
  GetOutput({"spec", "register", "--name=--json", "--dtype", "int32"});
  EXPECT_EQ(GetOutput({"spec", "delete", "--", "--json"}), "deleted spec \"--json\"\n");
}

TEST_F(CliTest, PassesFileNamesAsTyped) {
  for (const std::string name : kSpecialValues) {
    EXPECT_THAT(GetErrors(2, {"spec", "register", name}), HasSubstr("tilecast: " + name + ": "));
  }
}

TEST_F(CliTest, PassesEnvironmentVariablesAsTyped) {
  for (const std::string name : kSpecialValues) {
    Strings command = MakeCommand({"spec", "list"});
    command.insert(command.begin(),
                   {"env", "--chdir", temp_directory.path(), "TILECAST_TOKEN_FILE=" + name});
    const std::string token_file = temp_directory.Write(name, "token");
    EXPECT_EQ(RunProcess(command).status, 0) << name;
    std::filesystem::remove(token_file);
  }
}

TEST_F(CliTest, RejectsEmptyValues) {
  for (const std::string flag :
       {"--spec", "--output-spec", "--token-file", "--tls-ca", "--dtype"}) {
    const std::string expected = flag + ": the value is empty";
    EXPECT_THAT(GetErrors(2, {"transform", "1", flag, ""}), HasSubstr(expected));
    EXPECT_THAT(GetErrors(2, {"transform", "1", flag + "=", "--dry-run"}), HasSubstr(expected));
  }
  EXPECT_THAT(GetErrors(2, {"health", "--tls="}), HasSubstr("--tls: the value is empty"));
  EXPECT_THAT(GetErrors(2, {"spec", "delete", ""}), HasSubstr("NAME: the value is empty"));
}

TEST_F(CliTest, RejectsAFlagInThePositionOfAValue) {
  EXPECT_THAT(GetErrors(2, {"transform", "1", "-o", "--spec=a"}),
              HasSubstr("-o: the value is missing"));
  EXPECT_THAT(GetErrors(2, {"transform", "1", "--spec"}),
              HasSubstr("--spec: the value is missing"));
}

TEST_F(CliTest, RejectsEmptyEnvironmentVariables) {
  for (const std::string variable :
       {"TILECAST_SERVER", "TILECAST_TLS", "TILECAST_TLS_CA", "TILECAST_CLIENT_CERT",
        "TILECAST_CLIENT_KEY", "TILECAST_TLS_SERVER_NAME", "TILECAST_TOKEN_FILE",
        "TILECAST_TOKEN"}) {
    const CommandResult result = RunProcess({"env", "TILECAST_SERVER=" + server.address(),
                                             variable + "=", TILECAST_CLI_PATH, "health"});
    EXPECT_EQ(result.status, 2) << variable;
    EXPECT_THAT(result.errors, HasSubstr(variable + ": the variable is set but empty"));
  }
}

TEST_F(CliTest, VersionAndHelpFlagsDoNotSkipACheck) {
  EXPECT_THAT(GetErrors(2, {"validate", "[99]", "--spec", "a", "--version", "1"}),
              HasSubstr("--spec-version"));
  EXPECT_THAT(GetErrors(2, {"cast", "1", "--to", "int8", "--version=1"}),
              HasSubstr("--spec-version"));
  GetErrors(2, {"--version", "validate", "[99]", "--spec", "a"});
  GetErrors(2, {"spec", "delete", "a", "--version", "1"});
  GetErrors(2, {"health", "--version"});
  GetErrors(2, {"validate", "[99]", "--spec", "a", "-h", "localhost"});
  GetErrors(2, {"validate", "-held-out.npy", "--spec", "a"});
  EXPECT_THAT(GetOutput({"--version"}), ::testing::StartsWith("tilecast "));
}

}  // namespace
}  // namespace tilecast::test
