// The spec commands, and spec files.

#include "tests/client/cli.h"

namespace tilecast::test {
namespace {

TEST_F(CliTest, RegistersSpecFromFlags) {
  GetOutput({"spec", "register", "--name", "list", "--dtype", "int32", "--shape", "-1,3", "--min",
             "-1", "--max", "[5,5,1]"});
  const std::string summary = R"("name": "list", "version": 1, "dtype": "int32", "shape": [-1, 3])";
  EXPECT_EQ(GetOutput({"spec", "list", "--json"}), "[{" + summary + "}]\n");
  EXPECT_EQ(GetOutput({"spec", "get", "list", "--json"}),
            "{" + summary + R"(, "minimum": -1, "maximum": [5, 5, 1]})" + "\n");

  GetOutput({"spec", "get", "list", "-o", temp_directory / "saved.pbtxt"});
  EXPECT_EQ(GetOutput({"spec", "register", temp_directory / "saved.pbtxt", "--json"}),
            "[{" + summary + "}]\n");
  GetOutput({"spec", "delete", "list"});
  EXPECT_THAT(GetErrors(4, {"spec", "get", "list"}), HasSubstr("\"list\""));
}

TEST_F(CliTest, RegistersNothingIfAFileIsBad) {
  const std::string good =
      temp_directory.Write("good.json", "\xef\xbb\xbf{\"dtype\": \"DT_FLOAT\"}\r\n");
  const std::string bad = temp_directory.Write("bad.pbtxt", "dtype: DT_FLOAT\nshap {}");
  EXPECT_THAT(GetErrors(2, {"spec", "register", good, bad}), HasSubstr("bad.pbtxt: line 2"));
  EXPECT_EQ(GetOutput({"spec", "list", "--json"}), "[]\n");
  EXPECT_THAT(GetOutput({"spec", "register", good}), HasSubstr("good  1        float32  []"));
}

TEST_F(CliTest, EndsTextFormatCommentsAtCrAndCrLf) {
  GetOutput(
      {"spec", "register",
       temp_directory.Write(
           "a.pbtxt", "dtype: DT_INT32 # one\rmaximum { dtype: DT_INT32 # two\r\nint_val: 5 }")});
  EXPECT_THAT(GetOutput({"spec", "get", "a"}), HasSubstr("maximum  5"));
}

TEST_F(CliTest, ReadsBackEverySavedFormOfASpec) {
  const std::vector<Strings> cases = {
      {"--dtype", "uint64", "--shape", "2", "--max", "[1, 9223372036854775809]"},
      {"--dtype", "int64", "--min", "[-inf, -9007199254740993]", "--max", "inf"},
      {"--dtype", "float32", "--shape", "-1,3", "--min", "[-inf, -0.0, 1e-45]", "--max",
       "[0.1, 7.038531e-26, 3.4028235e38]"},
      {"--dtype", "float64", "--shape", "[]", "--min", "0.1"},
      {"--dtype", "float16", "--min", "[[0.1], [6e-8]]", "--max", "inf"},
      {"--dtype", "bfloat16", "--min", "-3.39e38"},
      {"--dtype", "float8_e4m3fn", "--min", "-inf", "--max", "0.3"},
      {"--dtype", "int4", "--min", "-8"},
      {"--dtype", "bool", "--min", "true"},
      {"--dtype", "string"},
  };
  for (Strings arguments : cases) {
    arguments.insert(arguments.begin(), {"spec", "register", "--name", "a \"b\""});
    const std::string summary = GetOutput(arguments);
    const std::string json = GetOutput({"spec", "get", "a \"b\"", "--json"});
    // An equivalent spec keeps its version.
    EXPECT_EQ(GetOutput({"spec", "register", temp_directory.Write("printed.json", json)}), summary);
    for (const std::string name : {"saved.pbtxt", "saved.json", "saved.pb"}) {
      GetOutput({"spec", "get", "a \"b\"", "-o", temp_directory / name});
      EXPECT_EQ(GetOutput({"spec", "register", temp_directory / name}), summary) << name << json;
    }
  }
}

TEST_F(CliTest, SavesBoundsAsReadableNumbers) {
  for (const std::string dtype : {"float32", "float16", "float8_e5m2"}) {
    GetOutput({"spec", "register", "--name", "a", "--dtype", dtype, "--min", "-1.5"});
    for (const std::string name : {"a.pbtxt", "a.json"}) {
      GetOutput({"spec", "get", "a", "-o", temp_directory / name});
      EXPECT_THAT(ReadFileContents(temp_directory / name), HasSubstr("-1.5")) << dtype;
    }
  }
}

TEST_F(CliTest, KeepsIntegerBoundsExact) {
  const auto make_arguments = [](const std::string& dtype, const std::string& maximum) {
    return Strings{"spec", "register", "--name", "a", "--dtype", dtype, "--max", maximum};
  };
  GetOutput(make_arguments("uint64", "[1, 9223372036854775809]"));
  GetOutput({"validate", "[1, 9223372036854775809]", "--spec", "a"});
  GetErrors(1, {"validate", "[1, 9223372036854775810]", "--spec", "a"});
  for (const char* maximum : {"1.00000000000000000001", "9007199254740993.5", "-inf"}) {
    EXPECT_THAT(GetErrors(2, make_arguments("int64", maximum)), HasSubstr("does not fit int64"));
  }
}

}  // namespace
}  // namespace tilecast::test
