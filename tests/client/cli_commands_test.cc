// Commands, flags and exit statuses.

#include <csignal>

#include "tests/client/cli.h"

namespace tilecast::test {
namespace {

TEST_P(CliBackendTest, TilesAndCasts) {
  EXPECT_EQ(GetOutput({"tile", "[[1,2,3],[4,5,6]]", "--multiples", "1,2"}),
            "[[1 2 3 1 2 3]\n [4 5 6 4 5 6]]\n");
  EXPECT_EQ(GetOutput({"tile", "7", "--multiples", "[]"}), "7\n");
  EXPECT_EQ(GetOutput({"cast", "[1, 300]", "--to", "uint8", "--overflow", "wrap"}), "[ 1 44]\n");
  EXPECT_EQ(GetOutput({"cast", "65535.0", "--to", "half", "--truncate"}), "65504.\n");
  EXPECT_THAT(GetErrors(1, {"cast", "[1, 300]", "--to", "uint8"}), HasSubstr("does not fit  300"));
}

TEST_P(CliBackendTest, AppliesOpsInTheOrderGiven) {
  EXPECT_EQ(GetOutput({"transform", "[1.5, 300]", "--cast", "int8,saturate", "--tile", "2",
                       "--cast", "float32", "--json"}),
            FormatJson("float32", "[4]", "[1.0, 127.0, 1.0, 127.0]"));
  EXPECT_EQ(GetOutput({"transform", "[1]", "--tile", "1000", "--cast", "bf16", "--dry-run"}),
            "bfloat16 [1000]\n");
}

TEST_P(CliBackendTest, AcceptsDtypeAliases) {
  for (const char* name : {"float16", "half", "DT_HALF", "Half", "tf.float16", "FP16"}) {
    EXPECT_EQ(GetOutput({"cast", "1", "--to", name, "--json"}), FormatJson("float16", "[]", "1.0"));
  }
  EXPECT_THAT(GetErrors(2, {"cast", "1", "--to", "int"}), HasSubstr("\"int\" is not a dtype"));
}

TEST_P(CliBackendTest, PrintsInNumPysLayout) {
  EXPECT_EQ(GetOutput({"transform", "[[[1.5, -20]], [[0.25, nan]]]"}),
            "[[[  1.5  -20.  ]]\n\n [[  0.25 nan   ]]]\n");
  EXPECT_EQ(GetOutput({"transform", "[true, false]"}), "[ True False]\n");
  EXPECT_EQ(GetOutput({"tile", "[[1, 2], [3, 4]]", "--multiples", "1000,1000"}),
            "[[1 2 1 ... 2 1 2]\n [3 4 3 ... 4 3 4]\n [1 2 1 ... 2 1 2]\n ...\n"
            " [3 4 3 ... 4 3 4]\n [1 2 1 ... 2 1 2]\n [3 4 3 ... 4 3 4]]\n");
  EXPECT_EQ(GetOutput({"tile", "[1000000000]", "--multiples", "7"}),
            "[1000000000 1000000000 1000000000 1000000000 1000000000 1000000000\n 1000000000]\n");
}

TEST_F(CliTest, EscapesControlAndBidirectionalCharacters) {
  // U+202E, U+009B and ESC, assembled here so that this file has no unpaired override.
  const std::string text = std::string("\xe2\x80") + "\xae\xc2\x9b\x1b[2J\u00e9";
  const std::string escaped = "\\u202e\\u009b\\x1b[2J\u00e9";
  EXPECT_THAT(GetOutput({"spec", "register", "--name", text, "--dtype", "string"}),
              HasSubstr(escaped));
  EXPECT_THAT(GetOutput({"spec", "list"}), HasSubstr(escaped));
  EXPECT_THAT(GetOutput({"spec", "get", text}), HasSubstr(escaped));
  EXPECT_THAT(GetOutput({"validate", "'a'", "--spec", text}), HasSubstr(escaped));
  EXPECT_EQ(GetOutput({"transform", "'" + text + "'"}), "'" + escaped + "'\n");
  EXPECT_THAT(GetErrors(2, {"transform", text + ".npy"}), HasSubstr(escaped));
  EXPECT_THAT(GetErrors(2, {"health", text}), HasSubstr(escaped));
}

TEST_P(CliBackendTest, PrintsStringsThatReadBack) {
  const std::string json = FormatJson("string", "[1]", R"(["\u0000a\u001bf'\\"])");
  EXPECT_EQ(GetOutput({"transform", GetOutput({"transform", json}), "--json"}), json);
}

TEST_F(CliTest, ShowsAFailedCheckAsATable) {
  GetOutput({"spec", "register", "--name", "a", "--dtype", "int32", "--min", "-inf", "--max", "1"});
  EXPECT_EQ(GetOutput({"validate", "[[1, -9]]", "--spec", "a"}), "valid: it meets spec \"a\" v1\n");
  const CommandResult invalid = RunCli({"validate", "[[1, 2]]", "--spec", "a"});
  EXPECT_EQ(invalid.status, 1);
  EXPECT_THAT(invalid.output, HasSubstr("[0, 1]   above the maximum  2"));
  EXPECT_THAT(RunCli({"validate", "[0.5]", "--spec", "a"}).output, HasSubstr("wrong dtype"));
  EXPECT_THAT(RunCli({"validate", "2", "--spec", "a", "--json"}).output,
              HasSubstr(R"("kind": "above_maximum", "index": [], "actual": "2")"));
  EXPECT_THAT(GetErrors(1, {"cast", "[2]", "--to", "int32", "--output-spec", "a", "--json"}),
              HasSubstr(R"("stage": "output_spec")"));
  GetErrors(4, {"validate", "1", "--spec", "missing"});
}

TEST_F(CliTest, ExitsWithTwoOnUsageError) {
  EXPECT_THAT(GetErrors(2, {"tlie", "[1]"}), HasSubstr("tlie"));
  EXPECT_THAT(GetErrors(2, {"tile", "[1]"}), HasSubstr("--multiples is required"));
  EXPECT_THAT(GetErrors(2, {"tile", "[1]", "--multiples", "2x3"}), HasSubstr("2x3"));
  GetErrors(2, {"tile", "[1]", "--multiples", "2,2"});
  GetErrors(2, {"health", "--timeout", "0"});
  EXPECT_THAT(GetErrors(2, {"spec", "get", "\xff"}), HasSubstr("not UTF-8"));
  EXPECT_THAT(GetOutput({"spec", "register", "--help"}), HasSubstr("Examples:"));
}

TEST_F(CliTest, ReadsServerAddressFromFlagOrEnvironment) {
  const std::string unused_address = "TILECAST_SERVER=unix:" + temp_directory / "unused_address";
  EXPECT_EQ(RunProcess({"env", unused_address, TILECAST_CLI_PATH, "spec", "list", "--server",
                        server.address()})
                .status,
            0);
  EXPECT_EQ(RunProcess({"env", "TILECAST_SERVER=" + server.address(), TILECAST_CLI_PATH, "health"})
                .output,
            "SERVING\n");
}

TEST_F(CliTest, ExitsWithThreeIfServerIsDown) {
  server.Signal(SIGKILL);
  server.Wait();
  EXPECT_THAT(GetErrors(3, {"health"}), HasSubstr(server.address()));
  EXPECT_THAT(GetErrors(3, {"validate", "1", "--spec", "a"}), HasSubstr(server.address()));
}

TEST_F(CliTest, ExitsWithThreeIfServerDiesDuringResult) {
  Strings command =
      MakeCommand({"tile", "[1]", "--multiples", "100000000000", "--output-format", "npy"});
  command.insert(command.begin(), {"sh", "-c", R"(exec "$0" "$@" >/dev/null)"});
  Process client(command);
  ASSERT_TRUE(WaitUntil([&] { return client.GetBytesWritten() > 8 << 20; })) << client.ReadStderr();
  server.Signal(SIGKILL);
  EXPECT_EQ(client.Wait(), 3) << client.ReadStderr();
}

TEST_F(CliTest, RunsBenchmark) {
  EXPECT_THAT(GetOutput({"bench", "--duration", "0.05", "--clients", "2"}), HasSubstr("ms median"));
  EXPECT_THAT(GetOutput({"bench", "--duration", "0.05", "--batch", "100", "--json"}),
              HasSubstr("tensors_per_second"));
  GetErrors(1, {"bench", "[300]", "--cast", "int8"});
}

}  // namespace
}  // namespace tilecast::test
