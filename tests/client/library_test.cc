// The C++ library against a real server.

#include "tests/client/library.h"

#include <algorithm>
#include <csignal>
#include <string>

#include "absl/time/clock.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/process.h"

namespace tilecast::test {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class LibraryTest : public ::testing::Test {
 protected:
  // int32 of any shape, with the bound `maximum`.
  int64_t RegisterSpec(const std::string& name, int32_t maximum) {
    tensorflow::BoundedTensorSpecProto spec;
    spec.set_name(name);
    spec.set_dtype(tensorflow::DT_INT32);
    spec.mutable_shape()->set_unknown_rank(true);
    spec.mutable_maximum()->set_dtype(tensorflow::DT_INT32);
    spec.mutable_maximum()->add_int_val(maximum);
    return ValueOrThrow(client.RegisterSpec(spec)).version();
  }

  ServerProcess server;
  Client client{{.address = server.address()}};
};

TEST_F(LibraryTest, TilesAndCasts) {
  const std::vector<int32_t> values = {1, 2, 300, 4};
  const TensorView input = ValueOrThrow(TensorView::Of(values, {2, 2}));
  const Tensor tiled = ValueOrThrow(client.Tile(input, {1, 2}));
  EXPECT_THAT(tiled.shape(), ElementsAre(2, 4));
  EXPECT_THAT(CopyValues<int32_t>(tiled), ElementsAre(1, 2, 1, 2, 300, 4, 300, 4));
  EXPECT_FALSE(tiled.values<float>().ok());
  EXPECT_THAT(ValueOrThrow(client.Tile(input, {0, 3})).shape(), ElementsAre(0, 6));

  const auto saturated = client.Cast(input, tensorflow::DT_UINT8, {v1::OVERFLOW_SATURATE});
  EXPECT_THAT(CopyValues<uint8_t>(saturated.value()), ElementsAre(1, 2, 255, 4));
  const absl::Status refused = client.Cast(input, tensorflow::DT_UINT8).status();
  EXPECT_EQ(refused.code(), StatusCode::kOutOfRange);
  EXPECT_EQ(GetReport(refused).value_or(v1::Report()).stage(), v1::STAGE_CAST);
}

TEST(TensorViewTest, RejectsShapeThatDoesNotMatchValues) {
  const std::vector<float> values(6);
  EXPECT_THAT(TensorView::Of(values, {2, 2}).status().message(), HasSubstr("24 bytes, not 16"));
  EXPECT_FALSE(TensorView::Of(values, {-2, -3}).ok());
}

TEST_F(LibraryTest, GivesTheSameResultOnBothSidesOfEachSizeThreshold) {
  for (const int64_t count : {int64_t{0}, int64_t{8191}, int64_t{8192}, kElementsPerChunk,
                              kElementsPerChunk + 1, 20 * kElementsPerChunk + 7}) {
    const std::vector<int32_t> values = MakeIota<int32_t>(count);
    const TensorView view = MakeVectorView(values);
    for (const TensorSource& source : {TensorSource(view), MakeSinglePassSource(view)}) {
      const Tensor result = ValueOrThrow(client.Cast(source, tensorflow::DT_INT64));
      EXPECT_TRUE(CopyValues<int64_t>(result) == MakeIota<int64_t>(count)) << count;
    }
  }
}

TEST_F(LibraryTest, TreatsAnyNonzeroBoolByteAsTrue) {
  const Pipeline to_uint8 = Pipeline().Cast(tensorflow::DT_UINT8);
  for (const int64_t count : {int64_t{3}, 2 * kChunkBytes}) {
    std::vector<uint8_t> bytes(count);
    std::vector<uint8_t> expected(count);
    bytes[1] = 2;
    bytes.back() = 255;
    expected[1] = expected.back() = 1;
    const TensorView view =
        ValueOrThrow(TensorView::Of(tensorflow::DT_BOOL, std::as_bytes(std::span(bytes)), {count}));
    const TensorSource function(view.type(), [&](int64_t begin, int64_t size, std::byte* out) {
      std::memcpy(out, &bytes[begin], size);
      return absl::OkStatus();
    });
    EXPECT_TRUE(CopyValues<uint8_t>(ValueOrThrow(client.Transform(view, to_uint8))) == expected);
    EXPECT_TRUE(CopyValues<uint8_t>(ValueOrThrow(client.Transform(function, to_uint8))) ==
                expected);
    for (const size_t batch_size : {1, 2}) {
      const auto results =
          ValueOrThrow(client.TransformBatch(std::vector(batch_size, view), to_uint8));
      EXPECT_TRUE(CopyValues<uint8_t>(results.back().value()) == expected);
    }
  }
}

TEST_F(LibraryTest, TransfersStringsOfAnyLength) {
  std::vector<std::string> owned = {std::string("a\0b", 3), "", std::string(2 << 20, 'x')};
  for (int i = 0; i < 200'000; ++i) owned.push_back(std::to_string(i));
  const std::vector<std::string_view> strings(owned.begin(), owned.end());
  const Tensor result =
      ValueOrThrow(client.Transform(MakeSinglePassSource(MakeVectorView(strings)), Pipeline()));
  EXPECT_TRUE(CopyValues<std::string_view>(result) == strings);

  tensorflow::TensorProto proto;
  result.ToProto(proto);
  EXPECT_TRUE(CopyValues<std::string_view>(ValueOrThrow(Tensor::FromProto(proto))) == strings);
}

TEST_F(LibraryTest, WritesIntoTheCallersMemoryOnlyIfItFits) {
  const std::vector<int32_t> values = MakeIota<int32_t>(3 * kElementsPerChunk);
  std::vector<float> memory(values.size());
  MemorySink sink(std::as_writable_bytes(std::span(memory)));
  ValueOrThrow(
      client.Transform(MakeVectorView(values), Pipeline().Cast(tensorflow::DT_FLOAT), sink));
  EXPECT_TRUE(memory == MakeIota<float>(std::ssize(values)));
  EXPECT_EQ(client.Transform(MakeVectorView(values), Pipeline().Cast(tensorflow::DT_DOUBLE), sink)
                .status()
                .code(),
            StatusCode::kInvalidArgument);
}

TEST_F(LibraryTest, ReturnsSourceAndSinkErrors) {
  const std::vector<int32_t> values = MakeIota<int32_t>(30 * kElementsPerChunk);
  const TensorSource failing(
      MakeVectorView(values).type(), [](int64_t begin, int64_t n, std::byte* out) {
        std::memset(out, 0, 4 * n);
        return begin < 3 * kElementsPerChunk ? absl::OkStatus() : absl::AbortedError("read failed");
      });
  EXPECT_EQ(client.Transform(failing, Pipeline()).status().message(), "read failed");
  CountingSink sink(kElementsPerChunk);
  EXPECT_EQ(client.Transform(MakeVectorView(values), Pipeline(), sink).status().message(),
            "the sink is full");
  EXPECT_EQ(client.Health(), absl::OkStatus());
}

TEST_F(LibraryTest, ValidatesAnySizeWithAnExactCount) {
  for (const int32_t count : {100, static_cast<int32_t>(3 * kElementsPerChunk)}) {
    const std::vector<int32_t> values = MakeIota<int32_t>(count);
    const int64_t loose_version = RegisterSpec("limit", count);
    const int64_t tight_version = RegisterSpec("limit", 9);
    const v1::ValidateResponse bad =
        ValueOrThrow(client.Validate(MakeVectorView(values), {"limit"}));
    EXPECT_FALSE(bad.valid());
    EXPECT_EQ(bad.report().count(), count - 10);
    EXPECT_EQ(bad.spec_version(), tight_version);
    const v1::ValidateResponse good =
        ValueOrThrow(client.Validate(MakeVectorView(values), {"limit", loose_version}));
    EXPECT_TRUE(good.valid());
    EXPECT_EQ(good.spec_version(), loose_version);
    EXPECT_EQ(client.Validate(MakeVectorView(values), {"none"}).status().code(),
              StatusCode::kNotFound);
  }
}

TEST_F(LibraryTest, BatchPreservesOrderWithInvalidAndLargeItems) {
  RegisterSpec("limit", INT32_MAX - 1);
  std::vector<std::vector<int32_t>> values(3000);
  for (int i = 0; i < 3000; ++i) values[i].assign(i % 5, i);
  values[700] = {INT32_MAX};
  values[1500] = MakeIota<int32_t>(kElementsPerChunk);      // Its result comes in pieces.
  values[1501] = MakeIota<int32_t>(5 * kElementsPerChunk);  // Too large for a batch's message.
  std::vector<TensorView> inputs;
  std::ranges::transform(values, std::back_inserter(inputs), MakeVectorView<int32_t>);

  const auto results = ValueOrThrow(
      client.TransformBatch(inputs, Pipeline().CheckInput({"limit"}).Cast(tensorflow::DT_INT64)));
  ASSERT_EQ(results.size(), values.size());
  EXPECT_TRUE(GetReport(results[700].status()).has_value());
  for (size_t i = 0; i < values.size(); ++i) {
    if (i == 700) continue;
    ASSERT_TRUE(std::ranges::equal(CopyValues<int64_t>(results[i].value()), values[i])) << i;
  }
}

TEST_F(LibraryTest, StackedBatchReturnsPerTensorResultsAndErrors) {
  RegisterSpec("limit", INT32_MAX - 1);
  std::vector<int32_t> values = MakeIota<int32_t>(400'000);
  values[2 * 30'000 + 1] = values[2 * 150'000 + 1] = INT32_MAX;
  std::vector<TensorView> inputs(values.size() / 2, MakeVectorView(values));
  const auto get_shape = [](size_t i) { return i / 1000 % 2 == 0 ? Shape{2} : Shape{1, 2}; };
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] =
        ValueOrThrow(TensorView::Of(std::span<const int32_t>(&values[2 * i], 2), get_shape(i)));
  }

  const auto results = ValueOrThrow(
      client.TransformBatch(inputs, Pipeline().CheckInput({"limit"}).Cast(tensorflow::DT_INT64)));
  ASSERT_EQ(results.size(), inputs.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (i == 30'000 || i == 150'000) {
      EXPECT_THAT(results[i].status().message(), HasSubstr("element [1] is 2147483647"));
    } else {
      ASSERT_EQ(results[i].value().shape(), get_shape(i));
      ASSERT_THAT(CopyValues<int64_t>(*results[i]), ElementsAre(2 * i, 2 * i + 1));
    }
  }
}

TEST_F(LibraryTest, ListsEveryPageOfSpecs) {
  for (int i = 0; i < 1001; ++i) RegisterSpec("s" + std::to_string(i), i);
  EXPECT_EQ(ValueOrThrow(client.ListSpecs()).size(), 1001);
  EXPECT_EQ(ValueOrThrow(client.GetSpec("s7")).version(), 1);
  EXPECT_EQ(client.DeleteSpec("s7"), absl::OkStatus());
  EXPECT_EQ(client.GetSpec("s7").status().code(), StatusCode::kNotFound);
}

TEST_F(LibraryTest, DeadlineExpiresOnStoppedServer) {
  ASSERT_EQ(client.Health(), absl::OkStatus());
  server.Signal(SIGSTOP);
  for (const int64_t count : {int64_t{1}, int64_t{10'000}}) {
    const std::vector<int32_t> values(count);
    const Client client_with_deadline = client.WithDeadline(absl::Now() + absl::Milliseconds(200));
    EXPECT_EQ(client_with_deadline.Transform(MakeVectorView(values), Pipeline()).status().code(),
              StatusCode::kDeadlineExceeded);
  }
}

TEST(DeleteSpecTest, DoesNotReportARejectedDeleteAsUncertain) {
  const TempDir temp_directory;
  const ServerProcess server({"--registry", temp_directory / "registry.db", "--specs",
                              temp_directory.Write("a.pbtxt", "dtype: DT_BOOL")});
  std::filesystem::rename(temp_directory / "registry.db", temp_directory / "moved.db");
  const absl::Status status = Client({.address = server.address(), .attempts = 2}).DeleteSpec("a");
  EXPECT_EQ(status.code(), absl::StatusCode::kUnavailable);
  EXPECT_THAT(status.message(), ::testing::HasSubstr("the registry cannot be changed"));
  EXPECT_THAT(status.message(), ::testing::Not(::testing::HasSubstr("may have taken effect")));
}

TEST_F(LibraryTest, ReportsAddressOfUnreachableServer) {
  server.Signal(SIGKILL);
  server.Wait();
  const absl::Status status = Client({.address = server.address(), .attempts = 2}).Health();
  EXPECT_EQ(status.code(), StatusCode::kUnavailable);
  EXPECT_THAT(status.message(), HasSubstr("cannot reach the server at " + server.address()));
}

TEST(RestartTest, BatchResumesAfterServerRestart) {
  const TempDir temp_directory;
  const std::vector<std::string> flags = {"--listen", "unix:" + temp_directory / "socket"};
  auto server = std::make_unique<ServerProcess>(flags);
  const std::vector<int32_t> values = MakeIota<int32_t>(400'000);
  std::vector<TensorView> inputs;
  inputs.reserve(values.size());
  for (const int32_t& value : values)
    inputs.push_back(ValueOrThrow(TensorView::Of(std::span(&value, 1), {})));

  std::vector<int32_t> results;
  const auto on_result = [&](size_t index, const absl::StatusOr<Tensor>& result) {
    results.push_back(CopyValues<int32_t>(result.value()).front());
    if (index != 10) return;
    server.reset();
    server = std::make_unique<ServerProcess>(flags);
  };
  for (const Pipeline& pipeline : {Pipeline(), Pipeline().Tile({})}) {
    results.clear();
    EXPECT_EQ(Client({.address = flags[1]}).TransformBatch(inputs, pipeline, on_result),
              absl::OkStatus());
    EXPECT_TRUE(results == values);
  }
}

}  // namespace
}  // namespace tilecast::test
