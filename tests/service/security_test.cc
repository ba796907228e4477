// TLS, tokens and roles.

#include <filesystem>

#include "core/transport/grpc_status.h"
#include "tests/service/service_test.h"
#include "tests/support/certificates.h"

namespace tilecast::test {
namespace {

constexpr std::string_view kUserToken = "user-0123456789abcdef";
constexpr std::string_view kAdminToken = "admin-0123456789abcdef";

CertificateOptions MakeExpiredOptions() {
  return {.openssl_arguments = {"-not_before", "20200101000000Z", "-not_after", "20200102000000Z"}};
}

class SecurityTest : public ServiceTest {
 protected:
  std::vector<std::string> AddTlsFlags(std::vector<std::string> flags) const {
    flags.insert(flags.end(), {"--tls-cert", identity_.certificate, "--tls-key", identity_.key});
    return flags;
  }

  void Connect(const Authority& trusted, const Identity* client_identity = nullptr) {
    stubs_ = std::make_unique<Stubs>(
        server_->address(),
        grpc::SslCredentials(
            {ReadFileContents(trusted.certificate()),
             client_identity ? ReadFileContents(client_identity->key) : "",
             client_identity ? ReadFileContents(client_identity->certificate) : ""}));
  }

  // Concatenates the PEM files `paths` into the file `name`, and returns its path.
  std::string WriteChain(std::string_view name, const std::vector<std::string>& paths) const {
    std::string chain;
    for (const std::string& path : paths) chain += ReadFileContents(path);
    return temp_directory_.Write(name, chain);
  }

  static void AddBearerToken(grpc::ClientContext& context, std::string_view token) {
    if (!token.empty()) context.AddMetadata("authorization", absl::StrCat("Bearer ", token));
  }

  absl::Status CallUserMethod(std::string_view token = "", int64_t bytes = 1) const {
    grpc::ClientContext context;
    AddBearerToken(context, token);
    return stubs_->Transform(MakeRequest(MakeZeroTensor(bytes)), &context).status;
  }

  // Returns NOT_FOUND if the caller is authorized.
  absl::Status CallAdminMethod(std::string_view token = "") const {
    grpc::ClientContext context;
    AddBearerToken(context, token);
    v1::DeleteSpecResponse response;
    return FromGrpcStatus(
        stubs_->specs->DeleteSpec(&context, Parse<v1::DeleteSpecRequest>("name: 'a'"), &response));
  }

  const TempDir temp_directory_;
  const Authority authority_;
  const Identity identity_ = authority_.Issue("server");
  // With a byte-order mark and CRLF, as Windows editors save it.
  const std::string token_file_ =
      temp_directory_.Write("tokens", absl::StrCat("\xef\xbb\xbf# Robots\r\nuser ", kUserToken,
                                                   " # Arm\r\n\r\n Admin\t", kAdminToken));
};

TEST_F(SecurityTest, TokensGrantRoles) {
  for (const bool tls : {false, true}) {
    const std::vector<std::string> flags = {"--tokens", token_file_, "--log-level", "debug"};
    StartServer(tls ? AddTlsFlags(flags) : flags);
    if (tls) Connect(authority_);
    EXPECT_EQ(stubs_->GetHealth(), "SERVING");
    EXPECT_THAT(CallUserMethod(), Fails(kUnauthenticated, "needs a bearer token"));
    EXPECT_THAT(CallUserMethod(kUserToken.substr(1)), Fails(kUnauthenticated, "token is unknown"));
    EXPECT_THAT(CallUserMethod("", 100'000'000), Fails(kUnauthenticated, ""));
    ExpectPeakMemoryAtMost(64);
    EXPECT_THAT(CallUserMethod(kUserToken), Succeeds());
    EXPECT_THAT(CallUserMethod(kAdminToken), Succeeds());
    EXPECT_THAT(RegisterSpec("name: 'a' dtype: DT_BOOL"), Fails(kUnauthenticated, ""));
    EXPECT_THAT(CallAdminMethod(kUserToken), Fails(kPermissionDenied, "requires role admin"));
    EXPECT_THAT(CallAdminMethod(kAdminToken), Fails(kNotFound, ""));
    ASSERT_TRUE(server_->WaitForLog("NOT_FOUND"));
    EXPECT_THAT(server_->ReadStderr(), testing::Not(testing::HasSubstr("0123456789")));
  }
}

TEST_F(SecurityTest, ReloadsTheTokenFile) {
  StartServer({"--tokens", token_file_});
  temp_directory_.Write("tokens", absl::StrCat("user ", kUserToken, " oops"));
  ASSERT_TRUE(server_->WaitForLog("keeping the previous tokens: " + token_file_ + ": line 1"));
  temp_directory_.Write("tokens", "");
  ASSERT_TRUE(server_->WaitForLog("the file is empty"));
  server_->Signal(SIGHUP);  // Unnecessary, but it must not stop the server.
  EXPECT_THAT(CallUserMethod(kUserToken), Succeeds());
  temp_directory_.Write("tokens", absl::StrCat("user ", kAdminToken));
  ASSERT_TRUE(server_->WaitForLog("reloaded the tokens"));
  EXPECT_THAT(CallUserMethod(kUserToken), Fails(kUnauthenticated, ""));
  EXPECT_THAT(CallAdminMethod(kAdminToken), Fails(kPermissionDenied, ""));
  EXPECT_THAT(server_->ReadStderr(), testing::Not(testing::HasSubstr("0123456789")));
}

TEST_F(SecurityTest, MutualTlsAcceptsOnlyCertificatesFromTheClientCa) {
  StartServer(AddTlsFlags({"--tls-client-ca", authority_.certificate(), "--tokens", token_file_,
                           "--health-listen", "127.0.0.1:0"}));
  const Authority other;
  const Identity untrusted_client = other.Issue("untrusted_client");
  const Identity trusted_client = authority_.Issue("trusted_client");
  EXPECT_THAT(CallUserMethod(kAdminToken), Fails(kUnavailable, "")) << "in plain text";
  for (const Identity* identity : {static_cast<const Identity*>(nullptr), &untrusted_client}) {
    Connect(authority_, identity);
    EXPECT_THAT(CallUserMethod(kAdminToken), Fails(kUnavailable, ""));
  }
  Connect(authority_, &trusted_client);
  EXPECT_THAT(CallUserMethod(), Succeeds());
  EXPECT_THAT(CallAdminMethod(), Fails(kPermissionDenied, ""));
  EXPECT_THAT(CallAdminMethod(kAdminToken), Fails(kNotFound, ""));

  const Stubs probe(server_->GetLoggedAddress("health at "));
  EXPECT_EQ(probe.GetHealth(), "SERVING");
  EXPECT_THAT(probe.Transform(MakeRequest(MakeZeroTensor(1))),
              Fails(kUnimplemented, "only health"));

  StartServer(
      AddTlsFlags({"--tls-client-ca", authority_.certificate(), "--client-cert-role", "admin"}));
  Connect(authority_, &trusted_client);
  EXPECT_THAT(CallAdminMethod(), Fails(kNotFound, ""));
}

TEST_F(SecurityTest, ReloadsTheCertificate) {
  StartServer(AddTlsFlags({}));
  const Authority next_authority;
  const Identity renewed = next_authority.Issue("server");
  std::filesystem::rename(renewed.certificate, identity_.certificate);
  ASSERT_TRUE(server_->WaitForLog("keeping the previous certificates"));
  Connect(authority_);
  EXPECT_THAT(CallUserMethod(), Succeeds()) << "a half-finished rotation has no effect";

  std::filesystem::rename(renewed.key, identity_.key);
  EXPECT_TRUE(WaitUntil([&] {
    Connect(next_authority);
    return CallUserMethod().ok();
  }));
}

TEST_F(SecurityTest, RejectsAnUnusableIdentityAtStartAndOnRotation) {
  struct TestCase {
    CertificateOptions options;
    std::string expected_error;
  };
  const std::vector<TestCase> test_cases = {
      {{.rsa_bits = 1024}, "ee key too small"},
      {{.openssl_arguments = {"-sha1"}}, "ecdsa-with-SHA1 is too weak"},
      {{.curve = "secp256k1"}, "handshake with this type of key fails"},
      {{.openssl_arguments = {"-addext", "extendedKeyUsage=clientAuth"}}, "excludes TLS servers"},
      {MakeExpiredOptions(), "has expired"},
      {{.openssl_arguments = {"-not_before", "29000101000000Z", "-not_after", "29000102000000Z"}},
       "is not valid yet"},
  };
  StartServer(AddTlsFlags({}));
  for (const auto& [options, expected_error] : test_cases) {
    const Identity unusable = authority_.Issue("unusable", options);
    ExpectStartupFailure({"--tls-cert", unusable.certificate, "--tls-key", unusable.key}, 1,
                         expected_error);
    std::filesystem::rename(unusable.certificate, identity_.certificate);
    std::filesystem::rename(unusable.key, identity_.key);
    ASSERT_TRUE(server_->WaitForLog(expected_error)) << server_->ReadStderr();
    Connect(authority_);
    EXPECT_THAT(CallUserMethod(), Succeeds()) << expected_error;
  }
}

TEST_F(SecurityTest, RejectsAnUnusableIntermediateAtStartAndOnRotation) {
  const std::vector<std::pair<CertificateOptions, std::string>> test_cases = {
      {MakeExpiredOptions(), "2 of the chain): the certificate has expired"},
      {{.openssl_arguments = {"-not_before", "29000101000000Z", "-not_after", "29000102000000Z"}},
       "2 of the chain): the certificate is not valid yet"},
      {{.openssl_arguments = {"-addext", "basicConstraints=CA:FALSE"}}, "extensions forbid"},
  };
  StartServer(AddTlsFlags({}));
  for (const auto& [options, expected_error] : test_cases) {
    const Authority intermediate(authority_, "intermediate", options);
    const Identity leaf = intermediate.Issue("leaf");
    const std::string chain =
        WriteChain("chain.pem", {leaf.certificate, intermediate.certificate()});
    ExpectStartupFailure({"--tls-cert", chain, "--tls-key", leaf.key}, 1, expected_error);
    std::filesystem::rename(chain, identity_.certificate);
    std::filesystem::rename(leaf.key, identity_.key);
    ASSERT_TRUE(server_->WaitForLog(expected_error)) << server_->ReadStderr();
    Connect(authority_);
    EXPECT_THAT(CallUserMethod(), Succeeds()) << expected_error;
  }
}

TEST_F(SecurityTest, AcceptsExpiredCertificatesThatNoPeerNeeds) {
  // Returns an expired certificate with the name and the key of `current`.
  const auto issue_expired_copy = [](const Authority& issuer, const std::string& name,
                                     const Authority& current) {
    CertificateOptions options = MakeExpiredOptions();
    options.openssl_arguments.insert(options.openssl_arguments.end(), {"-key", current.key()});
    return Authority(issuer, name, options);
  };
  CertificateOptions retired_options = MakeExpiredOptions();
  retired_options.openssl_arguments.insert(retired_options.openssl_arguments.end(),
                                           {"-subj", "/CN=retired"});
  const Authority retired_root(retired_options);
  const Authority cross_signed_root = issue_expired_copy(retired_root, "authority", authority_);
  const Authority intermediate(authority_, "intermediate");
  const Authority previous_intermediate =
      issue_expired_copy(authority_, "intermediate", intermediate);
  const Identity leaf = intermediate.Issue("leaf");
  const std::string bundle =
      WriteChain("ca.pem", {retired_root.certificate(), authority_.certificate()});

  for (std::vector<std::string> paths : std::vector<std::vector<std::string>>{
           {intermediate.certificate(), cross_signed_root.certificate()},
           {intermediate.certificate(), cross_signed_root.certificate(),
            retired_root.certificate()},
           {previous_intermediate.certificate(), intermediate.certificate()}}) {
    paths.insert(paths.begin(), leaf.certificate);
    StartServer({"--tls-cert", WriteChain("chain.pem", paths), "--tls-key", leaf.key,
                 "--tls-client-ca", bundle});
    Connect(authority_, &identity_);
    EXPECT_THAT(CallUserMethod(), Succeeds());
  }
}

TEST_F(SecurityTest, RejectsAWeakAuthorityAtStartAndOnRotation) {
  const Authority weak_authority({.rsa_bits = 1024});
  const std::string weak_pem = ReadFileContents(weak_authority.certificate());
  const std::string chain =
      temp_directory_.Write("chain.pem", ReadFileContents(identity_.certificate) + weak_pem);
  ExpectStartupFailure({"--tls-cert", chain, "--tls-key", identity_.key}, 1, "ca key too small");
  ExpectStartupFailure(AddTlsFlags({"--tls-client-ca", weak_authority.certificate()}), 1,
                       "ca key too small");

  const std::string bundle =
      temp_directory_.Write("ca.pem", weak_pem + ReadFileContents(authority_.certificate()));
  StartServer(AddTlsFlags({"--tls-client-ca", bundle}));
  temp_directory_.Write("ca.pem", weak_pem);
  ASSERT_TRUE(server_->WaitForLog("ca.pem: no usable authority"));
  const Identity client = authority_.Issue("client", {.rsa_bits = 2048});
  Connect(authority_, &client);
  EXPECT_THAT(CallUserMethod(), Succeeds());
}

TEST_F(SecurityTest, AcceptsCommonKeyTypes) {
  for (const CertificateOptions& options :
       {CertificateOptions{.rsa_bits = 2048}, CertificateOptions{.curve = "P-384"}}) {
    const Identity identity = authority_.Issue("common", options);
    StartServer({"--tls-cert", identity.certificate, "--tls-key", identity.key});
    Connect(authority_);
    EXPECT_THAT(CallUserMethod(), Succeeds());
  }
}

// Each server exits before it opens the port.
TEST_F(SecurityTest, RejectsAPublicAddressWithoutTlsAndAuthentication) {
  for (const char* address : {"0.0.0.0:0", "[::]:0"}) {
    for (std::vector<std::string> flags : {{}, {"--tokens", token_file_}, AddTlsFlags({})}) {
      flags.insert(flags.end(), {"--listen", address});
      ExpectStartupFailure(
          flags, 1,
          "--tokens and --tls-client-ca; or, in a service mesh or a private network, "
          "give --insecure");
    }
  }
}

TEST_F(SecurityTest, ReportsTheCauseOfAnInvalidFile) {
  const Identity other = authority_.Issue("other");
  ExpectStartupFailure({"--tls-cert", identity_.certificate}, 1, "both --tls-cert and --tls-key");
  ExpectStartupFailure({"--tls-client-ca", authority_.certificate()}, 1,
                       "both --tls-cert and --tls-key");
  ExpectStartupFailure({"--tls-cert", identity_.certificate, "--tls-key", other.key}, 1,
                       "the private key does not match the certificate");
  ExpectStartupFailure(AddTlsFlags({"--tls-client-ca", temp_directory_ / "absent.pem"}), 1,
                       "absent.pem: cannot open");
  ExpectStartupFailure(AddTlsFlags({"--tls-client-ca", token_file_}), 1,
                       "complete certificates in PEM");
  const std::string pem = ReadFileContents(authority_.certificate());
  ExpectStartupFailure(
      AddTlsFlags({"--tls-client-ca", temp_directory_.Write("cut.pem", pem + pem.substr(0, 200))}),
      1, "complete certificates");
  ExpectStartupFailure({"--tokens", temp_directory_.Write("a", "# None yet\n")}, 1,
                       "the file has no tokens");
  ExpectStartupFailure({"--tokens", temp_directory_.Write("b", "# Old Mac\ruser short")}, 1,
                       "line 2: a token must be 16");
  ExpectStartupFailure({"--tokens", temp_directory_.Write("utf16", {"\xff\xfeu\0s\0", 6})}, 1,
                       "UTF-16");
  ExpectStartupFailure({"--tokens", temp_directory_.Write("c", kUserToken)}, 1,
                       R"(line 1: expected "user TOKEN")");
}

}  // namespace
}  // namespace tilecast::test
