// Metrics and logs.

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"
#include "tests/service/service_test.h"

namespace tilecast::test {
namespace {

using testing::HasSubstr;

class MonitoringTest : public ServiceTest {
 protected:
  std::string GetMetrics() const { return ScrapeMetrics(server_->GetLoggedAddress("metrics at ")); }
};

TEST_F(MonitoringTest, CountsCallsAndViolations) {
  StartServer({"--metrics-listen", "127.0.0.1:0", "--memory-budget", "64MiB"});
  ASSERT_THAT(RegisterSpec(R"(name: 'a"\n' dtype: DT_INT8 maximum { dtype: DT_INT8 int_val: 0 })"),
              Succeeds());
  const v1::TransformRequest bad =
      MakeRequest(Tensor(DT_INT8, {}, "int_val: 1"), R"(input_spec { name: 'a"\n' })");
  std::vector<v1::BatchRequest> batch(1);
  *batch[0].add_items() = bad;
  EXPECT_THAT(stubs_->TransformBatch(batch)[0], Fails(kOutOfRange, ""));
  EXPECT_THAT(stubs_->Transform(bad), Fails(kOutOfRange, ""));

  ASSERT_TRUE(
      WaitUntil([&] { return absl::StrContains(GetMetrics(), "\ntilecast_open_streams 0\n"); }));
  const std::string metrics = GetMetrics();
  for (const std::string& line : std::vector<std::string>{
           R"(tilecast_calls_total{code="OUT_OF_RANGE",method="Transform"} 1)",
           R"(tilecast_calls_total{code="OK",method="TransformBatch"} 1)",
           R"(tilecast_call_duration_seconds_count{method="RegisterSpec"} 1)",
           R"(tilecast_violations_total{kind="above_maximum",spec="a\"\\n"} 2)",
           absl::StrCat(R"(tilecast_received_bytes_total{method="Transform"} )",
                        bad.ByteSizeLong()),
           "tilecast_memory_leased_bytes 0", "tilecast_memory_leasable_bytes 33554432",
           "tilecast_specs 1", "tilecast_registry_up 1"}) {
    EXPECT_THAT(metrics, HasSubstr("\n" + line + "\n"));
  }
}

TEST_F(MonitoringTest, BoundsTheNumberOfSpecLabels) {
  StartServer({"--metrics-listen", "127.0.0.1:0"});
  // An overflow has no spec, and so uses none of the labels.
  ASSERT_THAT(
      TransformTensor(Tensor(DT_INT32, {}, "int_val: 300"), "ops { cast { dtype: DT_INT8 } }"),
      Fails(kOutOfRange, ""));
  for (int i = 0; i < 210; ++i) {
    ASSERT_THAT(RegisterSpec(absl::StrCat("name: '", i, "' dtype: DT_BOOL")), Succeeds());
    ASSERT_THAT(TransformTensor(MakeZeroTensor(1), absl::StrCat("input_spec { name: '", i, "' }")),
                Fails(kInvalidArgument, ""));
  }
  EXPECT_THAT(GetMetrics(),
              HasSubstr(R"-(tilecast_violations_total{kind="dtype",spec="(other)"} 10)-"));
}

TEST_F(MonitoringTest, SpecLabelsAreEscapedAndDistinct) {
  StartServer({"--metrics-listen", "127.0.0.1:0"});
  // Each name, and its label in the exposition format, which doubles every backslash again.
  const std::vector<std::pair<std::string, std::string>> cases = {
      // NOLINTNEXTLINE(misc-misleading-bidirectional): the source has only its escape sequence.
      {"a\u202eb", R"(a\\u202eb)"},  {R"(a\u202eb)", R"(a\\\\u202eb)"},
      {"\x1b[2J", R"(\\x1b[2J)"},    {"\u0085é", R"(\\u0085é)"},
      {"(other)", R"-(\\(other))-"}, {R"-(\(other))-", R"-(\\\\(other))-"},
  };
  for (const auto& [name, label] : cases) {
    auto spec = Parse<tensorflow::BoundedTensorSpecProto>("dtype: DT_BOOL");
    spec.set_name(name);
    ASSERT_THAT(stubs_->RegisterSpec(spec), Succeeds());
    v1::TransformRequest request = MakeRequest(MakeZeroTensor(1));
    request.mutable_input_spec()->set_name(name);
    ASSERT_THAT(stubs_->Transform(request), Fails(kInvalidArgument, ""));
  }
  const std::string metrics = GetMetrics();
  for (const auto& [name, label] : cases) {
    EXPECT_THAT(metrics, HasSubstr(R"({kind="dtype",spec=")" + label + "\"} 1\n"));
  }
}

TEST_F(MonitoringTest, JsonLogsHaveOneObjectPerLine) {
  StartServer({"--log-format", "json"});
  ASSERT_THAT(RegisterSpec(R"(name: 'é"\\\n' dtype: DT_BOOL)"), Succeeds());
  ASSERT_TRUE(server_->WaitForLog("is at version 1\"}\n"));
  google::protobuf::Struct entry;
  for (const std::string_view line :
       absl::StrSplit(server_->ReadStderr(), '\n', absl::SkipEmpty())) {
    entry.Clear();
    ASSERT_THAT(google::protobuf::json::JsonStringToMessage(line, &entry), Succeeds()) << line;
  }
  EXPECT_EQ(entry.fields().at("level").string_value(), "info");
  EXPECT_EQ(entry.fields().at("message").string_value(), R"(spec "é\"\\\n" is at version 1)");
}

}  // namespace
}  // namespace tilecast::test
