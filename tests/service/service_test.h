// The fixture for tests that call a real server process.

#ifndef TILECAST_TESTS_SERVICE_SERVICE_TEST_H_
#define TILECAST_TESTS_SERVICE_SERVICE_TEST_H_

#include <csignal>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/codec/report.h"
#include "gtest/gtest.h"
#include "tests/support/matchers.h"
#include "tests/support/process.h"
#include "tests/support/protos.h"
#include "tests/support/stubs.h"

namespace tilecast::test {

using enum tensorflow::DataType;

// Sanitizers allocate memory of their own, so memory bounds are not checked under them.
#ifdef TILECAST_SANITIZED
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

inline v1::TransformRequest MakeRequest(const tensorflow::TensorProto& tensor,
                                        std::string_view extra_fields = "") {
  auto request = Parse<v1::TransformRequest>(extra_fields);
  *request.mutable_tensor() = tensor;
  return request;
}

inline v1::UploadRequest MakeUploadHeader(const tensorflow::TensorProto& tensor,
                                          std::string_view extra_fields = "") {
  v1::UploadRequest message;
  *message.mutable_header() = MakeRequest(tensor, extra_fields);
  return message;
}

inline v1::UploadRequest MakeUploadChunk(const tensorflow::TensorProto& tensor) {
  v1::UploadRequest message;
  *message.mutable_chunk() = tensor;
  return message;
}

// A uint8 vector in tensor_content.
inline tensorflow::TensorProto MakeZeroTensor(int64_t count) {
  tensorflow::TensorProto tensor = Tensor(DT_UINT8, {count});
  tensor.set_tensor_content(std::string(count, '\0'));
  return tensor;
}

inline std::string ScrapeMetrics(const std::string& address) {
  return RunOrThrow({"curl", "--silent", "--fail", "--globoff", "--noproxy", "*",
                     "http://" + address + "/metrics"});
}

class ServiceTest : public testing::Test {
 protected:
  // Replaces any server that the test has started before.
  void StartServer(const std::vector<std::string>& flags = {}) {
    server_.reset();
    server_ = std::make_unique<ServerProcess>(flags);
    stubs_ = std::make_unique<Stubs>(server_->address());
  }

  // Every test ends with a clean shutdown, so that a sanitizer reports any error.
  void TearDown() override {
    if (!server_) return;
    stubs_.reset();
    server_->Signal(SIGTERM);
    EXPECT_EQ(server_->Wait(), 0) << server_->ReadStderr();
  }

  Outcome TransformTensor(const tensorflow::TensorProto& tensor,
                          std::string_view extra_fields = "") const {
    return stubs_->Transform(MakeRequest(tensor, extra_fields));
  }

  absl::StatusOr<int64_t> RegisterSpec(std::string_view spec) const {
    return stubs_->RegisterSpec(Parse<tensorflow::BoundedTensorSpecProto>(spec));
  }

  static void ExpectStartupFailure(const std::vector<std::string>& flags, int status,
                                   const std::string& cause) {
    Process server(ServerProcess::Command(flags));
    ASSERT_FALSE(server.WaitForLog("listening on ")) << "the server started; expected: " << cause;
    ASSERT_FALSE(server.IsRunning()) << server.ReadStderr();
    EXPECT_EQ(server.Wait(), status);
    EXPECT_THAT(server.ReadStderr(), testing::HasSubstr(cause));
  }

  void ExpectPeakMemoryAtMost(int64_t mebibytes) const {
    if (!kSanitized) EXPECT_LE(server_->GetPeakResidentBytes() >> 20, mebibytes);
  }

  std::unique_ptr<ServerProcess> server_;
  std::unique_ptr<Stubs> stubs_;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SERVICE_SERVICE_TEST_H_
