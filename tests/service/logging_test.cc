// Escaping in the server's log.

#include "absl/strings/str_split.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"
#include "tests/service/service_test.h"

namespace tilecast::test {
namespace {

class LoggingTest : public ServiceTest {
 protected:
  // Returns the log of a server that has `kText` in a spec's name and in the registry's path.
  std::string LogUserText(const std::string& format) {
    StartServer(
        {"--log-format", format, "--registry", temp_directory_ / absl::StrCat(kText, "\xff")});
    tensorflow::BoundedTensorSpecProto spec;
    spec.set_name(kText);
    spec.set_dtype(DT_BOOL);
    EXPECT_THAT(stubs_->RegisterSpec(spec), Succeeds());
    EXPECT_TRUE(server_->WaitForLog("is at version 1"));
    return server_->ReadStderr();
  }

  static void ExpectEscapedText(const std::string& messages) {
    EXPECT_THAT(messages, testing::HasSubstr(absl::StrCat("/", kEscapedText, R"(\xff)")));
    EXPECT_THAT(messages, testing::HasSubstr(absl::StrCat("spec \"", kEscapedText, "\"")));
    EXPECT_THAT(messages, testing::Not(testing::HasSubstr("\nforged")));
  }

  static constexpr std::string_view kText = "é\nforged\x1b[2J\u009b\u2028\u200f";
  static constexpr std::string_view kEscapedText = R"(é\nforged\x1b[2J\u009b\u2028\u200f)";
  const TempDir temp_directory_;
};

TEST_F(LoggingTest, EscapesUserTextInTextFormat) { ExpectEscapedText(LogUserText("text")); }

TEST_F(LoggingTest, EscapesUserTextInJsonFormat) {
  const std::string log = LogUserText("json");
  std::string messages;
  for (const std::string_view line : absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    google::protobuf::Struct entry;
    ASSERT_THAT(google::protobuf::json::JsonStringToMessage(line, &entry), Succeeds()) << line;
    absl::StrAppend(&messages, entry.fields().at("message").string_value(), "\n");
  }
  ExpectEscapedText(messages);
}

}  // namespace
}  // namespace tilecast::test
