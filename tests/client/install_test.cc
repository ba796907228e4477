// The installed library, from a project outside the tree.

#include <filesystem>

#include "tests/client/cli.h"

namespace tilecast::test {
namespace {

using InstallTest = CliTest;

TEST_F(InstallTest, ExternalProjectBuildsAgainstInstalledLibrary) {
  std::filesystem::copy(TILECAST_CONSUMER_PATH, temp_directory / "source");
  const std::vector<Strings> steps = {
      {CMAKE_PATH, "--install", TILECAST_BUILD_PATH, "--component", "library", "--prefix",
       temp_directory / "installed"},
      {CMAKE_PATH, "-E", "rename", temp_directory / "installed", temp_directory / "moved"},
      {CMAKE_PATH, "-C", TILECAST_CONSUMER_CACHE_PATH, "-S", temp_directory / "source", "-B",
       temp_directory / "build", "-Dtilecast_ROOT=" + temp_directory / "moved"},
      {CMAKE_PATH, "--build", temp_directory / "build"},
  };
  for (const Strings& step : steps) {
    const CommandResult result = RunProcess(step);
    ASSERT_EQ(result.status, 0) << result.output << result.errors;
  }
  EXPECT_EQ(RunProcess({temp_directory / "build/consumer", server.address()}).output, "1 2 1 2 ");

  // It never calls Health(), so it is free to link a health schema of its own.
  EXPECT_EQ(ReadFileContents(temp_directory / "build/consumer").find("grpc/health/v1/health.proto"),
            std::string::npos);
}

}  // namespace
}  // namespace tilecast::test
