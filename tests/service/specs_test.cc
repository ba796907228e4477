// SpecService.

#include <sys/resource.h>

#include <filesystem>
#include <set>
#include <thread>

#include "absl/status/status_macros.h"
#include "core/transport/grpc_status.h"
#include "tests/service/service_test.h"

namespace tilecast::test {
namespace {

class SpecsTest : public ServiceTest {
 protected:
  void SetUp() override { RestartServer(); }

  // The previous server is killed with SIGKILL.
  void RestartServer() { StartServer({"--registry", path_}); }

  absl::StatusOr<int64_t> RegisterWithMaximum(const std::string& name, int maximum) const {
    return RegisterSpec(absl::StrCat("name: '", name,
                                     "' dtype: DT_UINT8 shape { unknown_rank: true } ",
                                     "maximum { dtype: DT_INT32 int_val: ", maximum, " }"));
  }

  template <class Request, class Response>
  absl::StatusOr<Response> CallMethod(grpc::Status (v1::SpecService::Stub::*method)(
                                          grpc::ClientContext*, const Request&, Response*),
                                      std::string_view request) const {
    grpc::ClientContext context;
    Response response;
    ABSL_RETURN_IF_ERROR(
        FromGrpcStatus((*stubs_->specs.*method)(&context, Parse<Request>(request), &response)));
    return response;
  }

  const TempDir temp_directory_;
  const std::string path_ = temp_directory_ / "registry.db";
};

using Stub = v1::SpecService::Stub;

TEST_F(SpecsTest, ARegistrationSurvivesSigkill) {
  ASSERT_EQ(RegisterWithMaximum("a", 97).value(), 1);
  ASSERT_EQ(RegisterWithMaximum("a", 98).value(), 2);
  RestartServer();
  EXPECT_EQ(CallMethod(&Stub::GetSpec, "name: 'a'").value().version(), 2);
  EXPECT_EQ(
      CallMethod(&Stub::GetSpec, "name: 'a' version: 1").value().spec().maximum().tensor_content(),
      "a");

  ASSERT_THAT(CallMethod(&Stub::DeleteSpec, "name: 'a'"), Succeeds());
  RestartServer();
  EXPECT_THAT(CallMethod(&Stub::GetSpec, "name: 'a'"), Fails(kNotFound, R"("a")"));
}

TEST_F(SpecsTest, ListsTheLatestVersionsInPages) {
  for (const char* name : {"b", "e", "a/0", "d", "a", "b"}) {
    ASSERT_THAT(RegisterWithMaximum(name, 1), Succeeds());
  }
  ASSERT_THAT(RegisterWithMaximum("b", 2), Succeeds());
  std::string listed;
  std::string token;
  do {
    const auto page =
        CallMethod(&Stub::ListSpecs, "page_size: 2 page_token: '" + token + "'").value();
    for (const v1::SpecSummary& spec : page.specs())
      absl::StrAppend(&listed, spec.name(), "=", spec.version(), " ");
    listed += "| ";
    token = page.next_page_token();
  } while (!token.empty());
  EXPECT_EQ(listed, "a=1 a/0=1 | b=2 d=1 | e=1 | ");
  EXPECT_THAT(CallMethod(&Stub::ListSpecs, "page_size: -1"), Fails(kInvalidArgument, "negative"));
  EXPECT_THAT(CallMethod(&Stub::ListSpecs, "page_token: 'hello123'"),
              Fails(kInvalidArgument, "page_token"));
}

TEST_F(SpecsTest, ConcurrentRegistrationsGetDistinctVersions) {
  std::vector<int64_t> versions(16);
  {
    std::vector<std::jthread> clients(versions.size());
    for (int i = 0; i < 16; ++i) {
      clients[i] = std::jthread([&, i] {
        versions[i] = RegisterWithMaximum("a", i).value();
        EXPECT_GE(TransformTensor(MakeZeroTensor(1), "input_spec { name: 'a' }").input_spec_version,
                  versions[i]);
      });
    }
  }
  EXPECT_EQ(std::set(versions.begin(), versions.end()).size(), versions.size());
}

TEST_F(SpecsTest, AnUploadKeepsItsInitialSpecVersion) {
  ASSERT_THAT(RegisterWithMaximum("a", 9), Succeeds());
  grpc::ClientContext context;
  const auto upload = stubs_->tensors->TransformUpload(&context);
  v1::TransformResponse reply;
  upload->Write(MakeUploadHeader(Tensor(DT_UINT8, {(1 << 20) + 1}), "input_spec { name: 'a' }"));
  ASSERT_TRUE(upload->Write(MakeUploadChunk(MakeZeroTensor(1 << 20))) && upload->Read(&reply));

  ASSERT_THAT(CallMethod(&Stub::DeleteSpec, "name: 'a'"), Succeeds());
  ASSERT_THAT(RegisterWithMaximum("a", 1), Succeeds());
  upload->WriteLast(MakeUploadChunk(Tensor(DT_UINT8, {1}, "int_val: 9")), {});
  ASSERT_TRUE(upload->Read(&reply));
  EXPECT_EQ(reply.input_spec_version(), 1);
  EXPECT_TRUE(upload->Finish().ok());
}

TEST_F(SpecsTest, KeepsServingWhenTheFileCannotGrow) {
  ASSERT_THAT(RegisterWithMaximum("a", 9), Succeeds());
  const std::string before = ReadFileContents(path_);
  const auto set_file_size_limit = [&](rlim_t bytes) {
    const rlimit limit = {bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(server_->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  constexpr std::string_view kLargeSpec =
      "name: 'b' dtype: DT_FLOAT shape { unknown_rank: true } "
      "minimum { dtype: DT_FLOAT tensor_shape { dim { size: 100000 } } float_val: 1 }";
  set_file_size_limit(2 * before.size());
  EXPECT_THAT(RegisterSpec(kLargeSpec), Fails(kUnavailable, "the registry cannot be changed"));
  EXPECT_TRUE(ReadFileContents(path_) == before);
  EXPECT_THAT(TransformTensor(MakeZeroTensor(1), "input_spec { name: 'a' }"), Succeeds());

  set_file_size_limit(RLIM_INFINITY);
  EXPECT_EQ(RegisterSpec(kLargeSpec).value(), 1);
}

}  // namespace
}  // namespace tilecast::test
