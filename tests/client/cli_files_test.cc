// Tensors in files.

#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <thread>
#include <tuple>

#include "tests/client/cli.h"

namespace tilecast::test {
namespace {

using std::literals::operator""s;

std::string MakeNpy(const std::string& descr, const std::string& shape, const std::string& data,
                    bool fortran = false, char version = 1) {
  const std::string dict = "{'descr': " + descr +
                           ", 'fortran_order': " + (fortran ? "True" : "False") +
                           ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(dict.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + dict + data;
}

int64_t CountFiles(const TempDir& temp_directory) {
  return std::distance(std::filesystem::directory_iterator(temp_directory.path()), {});
}

TEST_P(CliBackendTest, ReadsNpyVersionsByteOrdersAndLayouts) {
  const std::vector<std::tuple<std::string, std::string>> cases = {
      {MakeNpy("'<i2'", "(2,)", "\1\0\2\0"s), FormatJson("int16", "[2]", "[1, 2]")},
      {MakeNpy("'>i2'", "(2L,)", "\0\1\0\2"s, false, 2), FormatJson("int16", "[2]", "[1, 2]")},
      {MakeNpy("'>c8'", "()", "\x3f\x80\0\0\x40\0\0\0"s, false, 3),
       FormatJson("complex64", "[]", "[1.0, 2.0]")},
      {MakeNpy("'|u1'", "(2, 3)", "\1\4\2\5\3\6", true),
       FormatJson("uint8", "[2, 3]", "[[1, 2, 3], [4, 5, 6]]")},
      {MakeNpy("'<f4'", "(0, 3)", "", true), FormatJson("float32", "[0, 3]", "[]")},
      {MakeNpy("'bfloat16'", "()", "\x80\x3f"), FormatJson("bfloat16", "[]", "1.0")},
      {MakeNpy("'>bf16'", "()", "\x3f\x80"), FormatJson("bfloat16", "[]", "1.0")},
      {MakeNpy("'float8_e4m3fn'", "()", "8"), FormatJson("float8_e4m3fn", "[]", "1.0")},
      {MakeNpy("'|b1'", "(3,)", "\xff\0\2"s), FormatJson("bool", "[3]", "[true, false, true]")},
      {MakeNpy("'|S2'", "(2,)", "a\0bc"s), FormatJson("string", "[2]", R"(["a", "bc"])")},
      {MakeNpy("'>U2'", "()", "\0\0\0\xe9\0\0\0\0"s), FormatJson("string", "[]", "\"\u00e9\"")},
  };
  for (const auto& [bytes, json] : cases) {
    EXPECT_EQ(GetOutput({"transform", temp_directory.Write("in.npy", bytes), "--json"}), json);
    EXPECT_EQ(GetOutput({"transform", "-", "--json"}, bytes), json);
  }
  EXPECT_EQ(
      GetOutput({"transform", "-", "--dtype", "bfloat16"}, MakeNpy("'<V2'", "()", "\x80\x3f")),
      "1.\n");
}

TEST_P(CliBackendTest, ReportsCauseOfInvalidFile) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"a.npy", MakeNpy("'<f4'", "(2,)", "1234"), "truncated"},
      {"a.npy", MakeNpy("'|u1'", "(2,)", "1234"), "more than one array"},
      {"a.npy", MakeNpy("'|O'", "(2,)", ""), "pickled"},
      {"a.npy", MakeNpy("[('x', '<f4')]", "(2,)", ""), "records"},
      {"a.npy", MakeNpy("'<M8[s]'", "(2,)", ""), "\"<M8[s]\""},
      {"a.npy", MakeNpy("'<f16'", "()", std::string(16, '0')), "no TensorProto equivalent"},
      {"a.npy", MakeNpy("'<V2'", "()", "12"), "--dtype"},
      {"a.npy", MakeNpy("'<f4'", "(-1,)", ""), "below 0"},
      {"a.npy", MakeNpy("'<f4'", "(4611686018427387904, 4)", ""), "overflows"},
      {"a.npy", "PK\3\4 a zip file", "not a .npy file"},
      {"a.pbtxt", "dtype: DT_FLOAT\nfloat_vals: 1", "line 2"},
      {"a.json", R"({"dtype": "DT_FLOAT"})", "no values"},
      {"a.json", "\xff\xfe{\0}\0"s, "UTF-16"},
      {"a.json", R"({"dtype": "DT_FLOAT", "floatVal": [null]})", "null"},
      {"a.json", R"({"dtype": "DT_FLOAT", "floatVal": [NaN]})", "in quotes"},
      {"a.json", R"({"dtype": "DT_FLOAT", "floatVal": [1,]})", "comma"},
      {"a.pb", "\x08\x0a\x22\x01\x02", "a bool must be 0 or 1"},
      {"a.pb", "\xff\xff", "not a binary"},
  };
  for (const auto& [name, bytes, cause] : cases) {
    EXPECT_THAT(GetErrors(2, {"transform", temp_directory.Write(name, bytes)}),
                ::testing::AllOf(HasSubstr(name), HasSubstr(cause)));
  }
}

TEST_P(CliBackendTest, RefusesASecondArrayInAPipe) {
  for (const std::string& array : {MakeNpy("'|u1'", "(2,)", "12"), MakeNpy("'|u1'", "(0,)", ""),
                                   MakeNpy("'|u1'", "(2, 1)", "12", true)}) {
    EXPECT_THAT(GetErrors(2, {"transform", "-"}, array + array), HasSubstr("more than one array"));
  }
}

TEST_P(CliBackendTest, WritesNpyAsNumPyDoes) {
  const std::string dict = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(GetOutput({"cast", "[1, 2]", "--to", "int16", "--output-format", "npy"}),
            "\x93NUMPY\1\0\x76\0"s + dict + std::string(117 - dict.size(), ' ') + "\n\1\0\2\0"s);
}

TEST_P(CliBackendTest, RoundTripsEveryFormat) {
  const std::vector<Strings> tensors = {
      {"[[0.1, -0.0], [inf, 1e-40]]", "--dtype", "float32"},
      {"[-9223372036854775808, 9223372036854775807]"},
      {"[1.5, -2]", "--dtype", "half"},
      {"1+2j"},
      {"[true, false]"},
      {R"(["a\0b", "", "]}\"["])"},
      {"[[], []]"},
      {"[1, 2, 3, 4]", "--dtype", "float8_e4m3fnuz"},
  };
  for (Strings arguments : tensors) {
    arguments.insert(arguments.begin(), {"--json", "transform"});
    for (const std::string name : {"t.npy", "t.pb", "t.pbtxt", "t.json"}) {
      if (name == "t.npy" && arguments.back().starts_with("float8")) continue;
      Strings save = arguments;
      save.insert(save.end(), {"-o", temp_directory / name});
      GetOutput(save);
      EXPECT_EQ(GetOutput({"--json", "transform", temp_directory / name}), GetOutput(arguments))
          << name;
    }
  }
}

TEST_P(CliBackendTest, ConcatenatesChunksInEveryFormat) {
  for (const Strings& dtype_and_multiples :
       {Strings{"int64", "50000"}, Strings{"float8_e5m2", "400001"}}) {
    const auto tile = [&](const std::string& name) {
      GetOutput({"tile", "[1, 2, 3]", "--dtype", dtype_and_multiples[0], "--multiples",
                 dtype_and_multiples[1], "-o", temp_directory / name});
    };
    tile("expected.pb");
    for (const std::string name : {"t.pb", "t.pbtxt", "t.json"}) {
      tile(name);
      EXPECT_TRUE(GetOutput({"transform", temp_directory / name, "--output-format", "pb"}) ==
                  ReadFileContents(temp_directory / "expected.pb"))
          << dtype_and_multiples[0] << " in " << name;
    }
  }
}

TEST_P(CliBackendTest, StreamsFilesInBoundedMemory) {
  GetOutput({"tile", "[[1, 2]]", "--multiples", "4096,4096", "-o",
             temp_directory / "a.npy"});  // 256 MiB.
  GetOutput({"transform", temp_directory / "a.npy", "-o", temp_directory / "b.pb"});
  EXPECT_THAT(GetOutput({"cast", temp_directory / "b.pb", "--to", "int8"}),
              HasSubstr(" [1 2 1 ... 2 1 2]]"));
#ifndef TILECAST_SANITIZED  // Sanitizers keep memory of their own.
  rusage clients{};         // The server is not counted, since it has not ended.
  getrusage(RUSAGE_CHILDREN, &clients);
  EXPECT_LT(clients.ru_maxrss, 200 << 10);
#endif
}

#ifndef TILECAST_SANITIZED  // Sanitizers need more address space, and replace operator new.
TEST_P(CliBackendTest, ExitsWithAMessageWhenOutOfMemory) {
  // Reading a literal file holds the input, and writing strings to .npy holds the result.
  for (const Strings& arguments :
       {Strings{"transform", "/dev/zero"},
        Strings{"tile", "['" + std::string(1000, 'a') + "']", "--multiples", "1000000", "-o",
                temp_directory / "out.npy"}}) {
    Strings command = MakeCommand(arguments);
    command.insert(command.begin(), {"sh", "-c", R"(ulimit -d 300000; exec "$@")", "sh"});
    const CommandResult result = RunProcess(command);
    EXPECT_EQ(result.status, 4);
    EXPECT_EQ(result.errors, "tilecast: out of memory\n");
    EXPECT_EQ(CountFiles(temp_directory), 0);
  }
}
#endif

TEST_P(CliBackendTest, PreservesExistingOutputOnFailure) {
  const std::string overflow_at_end =
      MakeNpy("'<i2'", "(3000000,)", std::string(5'999'998, '\0') + "\x7f\x7f");
  const std::string out = temp_directory.Write("out.npy", "old");
  GetErrors(1, {"cast", "-", "--to", "int8", "-o", out}, overflow_at_end);
  EXPECT_THAT(GetErrors(2, {"transform", "-", "-o", out}, overflow_at_end.substr(0, 5'000'000)),
              HasSubstr("standard input: the file is truncated"));
  EXPECT_THAT(GetErrors(2, {"cast", "1", "--to", "bfloat16", "-o", out}),
              HasSubstr(".npy has no bfloat16; write .pb"));
  EXPECT_EQ(ReadFileContents(out), "old");
  EXPECT_EQ(CountFiles(temp_directory), 1);
}

TEST_F(CliTest, RemovesTempFileOnSignal) {
  server.Signal(SIGSTOP);
  Process client(MakeCommand({"transform", "1", "-o", temp_directory / "out.npy"}));
  while (CountFiles(temp_directory) == 0 && client.IsRunning()) std::this_thread::yield();
  client.Signal(SIGTERM);
  EXPECT_EQ(client.Wait(), 128 + SIGTERM);
  EXPECT_EQ(CountFiles(temp_directory), 0);
}

TEST_P(CliBackendTest, ReplacesItsInputAndKeepsLinksAndPermissions) {
  namespace fs = std::filesystem;
  GetOutput({"transform", "[1]", "-o", temp_directory / "real.npy"});
  fs::permissions(temp_directory / "real.npy", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real.npy", temp_directory / "link.npy");
  GetOutput(
      {"tile", temp_directory / "link.npy", "--multiples", "2", "-o", temp_directory / "link.npy"});
  EXPECT_EQ(GetOutput({"transform", temp_directory / "real.npy"}), "[1 1]\n");
  EXPECT_EQ(fs::status(temp_directory / "real.npy").permissions() & fs::perms::others_read,
            fs::perms::none);
}

}  // namespace
}  // namespace tilecast::test
