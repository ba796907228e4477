// A connection that the server closes still delivers the results that it has sent.

#include <optional>
#include <string>
#include <vector>

#include "core/transport/grpc_status.h"
#include "tests/service/service_test.h"
#include "tests/service/throttling_proxy.h"
#include "tests/support/certificates.h"

namespace tilecast::test {
namespace {

// The parameter is the transport: "Tcp", "Tls" or "Unix".
class SlowReaderTest : public ServiceTest, public testing::WithParamInterface<std::string> {
 protected:
  // Reads a result for about two seconds, and sends any `signal` to the server after the first
  // reply.
  void ExpectCompleteResult(std::vector<std::string> flags, int64_t result_bytes, int signal = 0) {
    const TempDir temp_directory;
    std::shared_ptr<grpc::ChannelCredentials> credentials = grpc::InsecureChannelCredentials();
    if (GetParam() == "Unix") {
      flags.insert(flags.end(), {"--listen", "unix:" + temp_directory / "socket"});
    } else if (GetParam() == "Tls") {
      const Identity identity = authority_.emplace().Issue("server");
      flags.insert(flags.end(), {"--tls-cert", identity.certificate, "--tls-key", identity.key});
      credentials = grpc::SslCredentials({ReadFileContents(authority_->certificate())});
    }
    StartServer(flags);
    const ThrottlingProxy proxy(server_->address(), result_bytes / 2);
    const Stubs stubs(proxy.GetAddress(), credentials);

    grpc::ClientContext context;
    const auto stream = stubs.tensors->Transform(
        &context,
        MakeRequest(MakeZeroTensor(1024),
                    absl::StrCat("ops { tile { multiples: ", result_bytes / 1024, " } }")));
    int64_t received_bytes = 0;
    for (v1::TransformResponse reply; stream->Read(&reply);) {
      if (received_bytes == 0 && signal != 0) server_->Signal(signal);
      received_bytes += static_cast<int64_t>(reply.tensor().tensor_content().size());
    }
    EXPECT_THAT(FromGrpcStatus(stream->Finish()), Succeeds());
    EXPECT_EQ(received_bytes, result_bytes);
  }

  std::optional<Authority> authority_;
};

TEST_P(SlowReaderTest, ResultIsCompleteAfterSigterm) {
  ExpectCompleteResult({"--grace-period", "2m"}, 6 << 20, SIGTERM);
}

TEST_P(SlowReaderTest, ResultIsCompleteAfterSigtermWithAHealthPort) {
  ExpectCompleteResult({"--grace-period", "2m", "--health-listen", "127.0.0.1:0"}, 6 << 20,
                       SIGTERM);
}

// The result exceeds twice the socket buffers, so the client acknowledges GOAWAY before the last
// write.
TEST_P(SlowReaderTest, ResultIsCompleteAfterTheMaxConnectionAge) {
  ExpectCompleteResult({"--max-connection-age", "500ms"}, 32 << 20);
}

INSTANTIATE_TEST_SUITE_P(, SlowReaderTest, testing::Values("Tcp", "Tls", "Unix"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace tilecast::test
