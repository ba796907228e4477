// Runs the real command-line client against a real server, or with --local.

#ifndef TILECAST_TESTS_CLIENT_CLI_H_
#define TILECAST_TESTS_CLIENT_CLI_H_

#include <string>
#include <string_view>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/process.h"

namespace tilecast::test {

using ::testing::HasSubstr;
using Strings = std::vector<std::string>;

struct CommandResult {
  int status;
  std::string output;
  std::string errors;
};

class CliTest : public ::testing::Test {
 protected:
  virtual std::string GetBackendFlag() const { return "--server=" + server.address(); }

  Strings MakeCommand(Strings arguments) const {
    arguments.insert(arguments.begin(), {TILECAST_CLI_PATH, GetBackendFlag()});
    return arguments;
  }

  static CommandResult RunProcess(const Strings& command, std::string_view input = "") {
    Process process(command, input);
    return {process.Wait(), process.ReadStdout(), process.ReadStderr()};
  }

  // Standard input is a pipe, which cannot seek.
  CommandResult RunCli(const Strings& arguments, std::string_view input = "") const {
    Strings command = MakeCommand(arguments);
    command.insert(command.begin(), {"sh", "-c", R"(cat | "$@")", "sh"});
    return RunProcess(command, input);
  }

  // Returns the standard output of a command that must succeed.
  std::string GetOutput(const Strings& arguments, std::string_view input = "") const {
    const CommandResult result = RunCli(arguments, input);
    EXPECT_EQ(result.status, 0) << result.errors;
    EXPECT_EQ(result.errors, "");
    return result.output;
  }

  // Returns the standard error of a command that must exit with `status`.
  std::string GetErrors(int status, const Strings& arguments, std::string_view input = "") const {
    const CommandResult result = RunCli(arguments, input);
    EXPECT_EQ(result.status, status) << result.output << result.errors;
    return result.errors;
  }

  // A line of --json.
  static std::string FormatJson(const std::string& dtype, const std::string& shape,
                                const std::string& values) {
    return R"({"dtype": ")" + dtype + R"(", "shape": )" + shape + R"(, "values": )" + values +
           "}\n";
  }

  ServerProcess server;
  TempDir temp_directory;
};

// Runs each test against the server, and with --local. The parameter is true for --local.
class CliBackendTest : public CliTest, public ::testing::WithParamInterface<bool> {
 protected:
  std::string GetBackendFlag() const override {
    return GetParam() ? "--local" : CliTest::GetBackendFlag();
  }
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_CLIENT_CLI_H_
