// The op flags of the transform command.

#include "tests/client/cli.h"

namespace tilecast::test {
namespace {

TEST_P(CliBackendTest, AppliesEachOpFlag) {
  const std::vector<Strings> cases = {
      {"--add", "-1", "[2, 2]", "[[0.0, 1.0], [2.0, 3.0]]"},
      {"--subtract", "-0.5,1", "[2, 2]", "[[1.5, 1.0], [3.5, 3.0]]"},
      {"--multiply", "[[2], [-1]]", "[2, 2]", "[[2.0, 4.0], [-3.0, -4.0]]"},
      {"--divide", "[4]", "[2, 2]", "[[0.25, 0.5], [0.75, 1.0]]"},
      {"--clip", "2,3", "[2, 2]", "[[2.0, 2.0], [3.0, 3.0]]"},
      {"--clip", ",-1", "[2, 2]", "[[-1.0, -1.0], [-1.0, -1.0]]"},
      {"--clip", "[2,0],", "[2, 2]", "[[2.0, 2.0], [3.0, 4.0]]"},
      {"--clip", "-inf,[[1], [3]]", "[2, 2]", "[[1.0, 1.0], [3.0, 3.0]]"},
      {"--transpose", "1,0", "[2, 2]", "[[1.0, 3.0], [2.0, 4.0]]"},
      {"--reshape", "-1,4", "[1, 4]", "[[1.0, 2.0, 3.0, 4.0]]"},
      {"--slice", ":,1:", "[2, 1]", "[[2.0], [4.0]]"},
      {"--slice", "1:2, :1", "[1, 1]", "[[3.0]]"},
      {"--slice", "1:1,:", "[0, 2]", "[]"},
      {"--reverse", "-1", "[2, 2]", "[[2.0, 1.0], [4.0, 3.0]]"},
      {"--reverse", "0,1", "[2, 2]", "[[4.0, 3.0], [2.0, 1.0]]"},
  };
  for (const Strings& fields : cases) {
    EXPECT_EQ(GetOutput({"transform", "[[1.0, 2], [3, 4]]", fields[0], fields[1], "--json"}),
              FormatJson("float64", fields[2], fields[3]));
  }
}

TEST_P(CliBackendTest, InterleavesRepeatedOpFlags) {
  EXPECT_EQ(GetOutput({"transform", "[1, 2]", "--cast", "float32", "--add", "1", "--multiply", "10",
                       "--reverse", "0", "--add", "0,5", "--tile", "2", "--slice", "1:"}),
            "[25. 30. 25.]\n");
}

TEST_P(CliBackendTest, ReportsArithmeticOverflowAsAFailedCheck) {
  Strings arguments = {"transform", "[1, 60000]", "--cast", "half",
                       "--reverse", "0",          "--add",  "30000"};
  EXPECT_THAT(GetErrors(1, arguments), HasSubstr("[1]      does not fit"));
  arguments.emplace_back("--json");
  EXPECT_THAT(GetErrors(1, arguments), HasSubstr(R"({"stage": "op", "op_index": 2, "count": 1)"));
  EXPECT_THAT(GetErrors(2, {"transform", "[1]", "--add", "1"}), HasSubstr("cast"));
  GetErrors(2, {"transform", "[1.0]", "--divide", "0"});
}

TEST_P(CliBackendTest, RejectsMalformedOpFlags) {
  const std::vector<Strings> cases = {
      {"--add", "one", "\"one\" is not a number"},
      {"--add", "1,,2", "expected a value"},
      {"--divide", "1,000", "leading zero"},
      {"--multiply", "9007199254740993", "would lose digits as float64"},
      {"--subtract", "[[1], [2, 3]]", "shape [2]"},
      {"--clip", "1", "expected MIN,MAX"},
      {"--clip", "0,1,2", "expected MIN,MAX"},
      {"--clip", ",9007199254740993", "would lose digits as float64"},
      {"--clip-spec", "\xff", "not UTF-8"},
      {"--transpose", "4294967296", "out of range"},
      {"--reverse", "last", "expected comma-separated integers"},
      {"--reshape", "2x3", "expected comma-separated integers"},
      {"--slice", ":,1", "range 1 is \"1\"; expected START:STOP"},
      {"--slice", "-1:", "expected START:STOP"},
      {"--slice", ":-1", "expected START:STOP"},
      {"--slice", "2:1", "expected START:STOP"},
      {"--slice", "::2", "expected START:STOP"},
  };
  for (const Strings& flag_value_cause : cases) {
    const std::string& flag = flag_value_cause[0];
    EXPECT_THAT(GetErrors(2, {"transform", "[1.0]", flag, flag_value_cause[1]}),
                ::testing::AllOf(HasSubstr(flag + ": "), HasSubstr(flag_value_cause[2])));
  }
}

}  // namespace
}  // namespace tilecast::test
