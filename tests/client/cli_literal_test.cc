// Literals, on the command line and on standard input.

#include <tuple>

#include "tests/client/cli.h"

namespace tilecast::test {
namespace {

TEST_P(CliBackendTest, InfersALiteralsDtypeWithoutLosingDigits) {
  const std::vector<std::tuple<std::string, std::string>> cases = {
      {"-1", FormatJson("int64", "[]", "-1")},
      {"-.5", FormatJson("float64", "[]", "-0.5")},
      {"-inf", FormatJson("float64", "[]", R"("-Infinity")")},
      {"[[11]]", FormatJson("int64", "[1, 1]", "[[11]]")},
      {"[0.2, 1, -0.0]", FormatJson("float64", "[3]", "[0.2, 1.0, -0.0]")},
      {"9007199254740993", FormatJson("int64", "[]", "9007199254740993")},
      {"[1, 18446744073709551615]", FormatJson("uint64", "[2]", "[1, 18446744073709551615]")},
      {"(True, false,)", FormatJson("bool", "[2]", "[true, false]")},
      {"[(1e-3-2e+1j), 3j, 4]",
       FormatJson("complex128", "[3]", "[[0.001, -20.0], [0.0, 3.0], [4.0, 0.0]]")},
      {R"(["a, b]", b'\xff', "\ud83d\ude00"])",
       FormatJson("string", "[3]", "[\"a, b]\", {\"b64\": \"/w==\"}, \"\U0001F600\"]")},
      {R"(["NaN", 1.5])", FormatJson("float64", "[2]", R"(["NaN", 1.5])")},
      {R"({"values": [1.0], "shape": [1.0], "dtype": "DT_INT8"})",
       FormatJson("int8", "[1]", "[1]")},
      {"[[], []]", FormatJson("float64", "[2, 0]", "[]")},
  };
  for (const auto& [literal, json] : cases)
    EXPECT_EQ(GetOutput({"transform", literal, "--json"}), json);
}

TEST_P(CliBackendTest, RoundsLiteralsOnce) {
  // Through float or double, this would land on a tie and round down to 1.
  EXPECT_EQ(GetOutput({"cast", "1.00048828125000001", "--dtype", "half", "--to", "double"}),
            "1.0009765625\n");
  // Through long double, so would these.
  const auto parse = [&](const std::string& literal, const std::string& dtype) {
    return GetOutput({"transform", literal, "--dtype", dtype});
  };
  EXPECT_EQ(parse("1.00000005960464477539062500000001", "float32"), "1.0000001\n");
  EXPECT_EQ(parse("1.00000005960464477539062500000001j", "complex64"), "0+1.0000001j\n");
  EXPECT_EQ(parse("-1.000488281250000000000000000001", "float16"), "-1.001\n");
  EXPECT_EQ(parse("1.003906250000000000000000000001", "bfloat16"), "1.01\n");
  EXPECT_EQ(parse("9007199254740993.0000000000000001", "float64"), "9007199254740994.\n");
  EXPECT_EQ(parse("[1, 9223372036854775809]", "uint64"),
            "[                  1 9223372036854775809]\n");
  EXPECT_EQ(GetOutput({"transform", "[-8, 7]", "--dtype", "int4"}), "[-8  7]\n");
}

TEST_P(CliBackendTest, ReadsBackItsJsonOutput) {
  for (const std::string& json : {
           FormatJson("float32", "[2, 2]", R"([[0.1, -0.0], ["NaN", "-Infinity"]])"),
           FormatJson("bfloat16", "[]", R"("Infinity")"),
           FormatJson("float8_e4m3fn", "[1]", "[448.0]"),
           FormatJson("uint64", "[2]", "[1, 18446744073709551615]"),
           FormatJson("bool", "[1]", "[true]"),
           FormatJson("complex64", "[]", R"([1.5, "NaN"])"),
           FormatJson("complex128", "[1, 2]", "[[[1.0, 2.0], [3.0, 4.0]]]"),
           FormatJson("complex64", "[0]", "[]"),
           FormatJson("int4", "[2, 0, 3]", "[]"),
           FormatJson("string", "[4]", R"(["NaN", {"b64": "/w=="}, "}',\"\\", "\u0000"])"),
           FormatJson("string", "[]", R"({"b64": "/w=="})"),
       }) {
    EXPECT_EQ(GetOutput({"transform", json, "--json"}), json);
    EXPECT_EQ(GetOutput({"transform", "-", "--json"}, json), json);
    EXPECT_EQ(GetOutput({"transform", temp_directory.Write("in.json", json), "--json"}), json);
  }
}

TEST_P(CliBackendTest, AcceptsLiteralVariantsOnStandardInput) {
  for (const char* text :
       {"[[1, 2], [3, 4]]", "[[1 2]\n [3 4]]\n", "\xef\xbb\xbf[[1,2],\r\n[3,4]]\r\n"}) {
    EXPECT_EQ(GetOutput({"transform", "-"}, text), "[[1 2]\n [3 4]]\n");
  }
}

TEST_P(CliBackendTest, ReportsCauseOfInvalidLiteral) {
  const std::vector<std::tuple<Strings, std::string>> cases = {
      {{"[[1, 2], [3]]"}, "column 10: this item has shape [1], but those before it have [2]"},
      {{"[1, 2"}, "closing bracket"},
      {{"1,5"}, "more text follows"},
      {{"[1,5 2,5]"}, "comma between every two"},
      {{"[1. +2.j]"}, "comma between every two"},
      {{"[1,000]"}, "leading zero"},
      {{"[1 ... 2]"}, "left out"},
      {{"[1, x]"}, "\"x\" is not a number"},
      {{R"(["N/A", 1])"}, "column 2: this is a string"},
      {{"[1, // one\n 2]"}, "comments are not allowed"},
      {{"[1, 'a']"}, "is a string"},
      {{"[0.5, 9007199254740993]"}, "would lose digits"},
      {{"18446744073709551616"}, "does not fit int64"},
      {{"1e999"}, "does not fit float64"},
      {{"1e99999"}, "does not fit float64"},
      {{"[0.5, 1180591620717411303425]"}, "would lose digits"},
      {{"[1.00000000000000000001]", "--dtype", "int32"}, "whole numbers"},
      {{"18446744073709551614.5", "--dtype", "uint64"}, "whole numbers"},
      {{"1e-99999", "--dtype", "bool"}, "whole numbers"},
      {{R"({"dtype": "int8", "shape": [3], "values": [1, 2]})"}, R"("values" has shape [2])"},
      {{R"({"dtype": "int8", "shape": [3]})"}, R"(missing key "values")"},
      {{R"({"dtype": "int8", "values": 1, "values": 2})"}, "duplicate key"},
      {{R"({"dtype": "int8", "value": 1})"}, R"(column 20: unknown key "value")"},
      {{R"({"dtype": "int8", "values": [1, 2})"}, "closing quote, bracket or brace"},
      {{R"({"dtype": "int8", "values": [1, null]})"}, R"(column 33: "null" is not a number)"},
      {{R"({"dtype": "complex64", "values": [1, 2, 3]})"}, "pairs"},
      {{R"([{"b64": "*"}])"}, "BASE64"},
      {{"[300]", "--dtype", "uint8"}, "from 0 to 255"},
      {{"0.5", "--dtype", "int32"}, "whole numbers"},
      {{std::string(10'000, '[')}, "highest rank"},
      {{"missing.npy"}, "missing.npy: cannot open the file"},
      {{"-"}, "standard input: the input is empty"},
  };
  for (auto [arguments, cause] : cases) {
    arguments.insert(arguments.begin(), "transform");
    EXPECT_THAT(GetErrors(2, arguments), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace tilecast::test
