// TLS, tokens and health from the command line.

#include <csignal>

#include "tests/client/cli.h"
#include "tests/support/certificates.h"

namespace tilecast::test {
namespace {

class CliSecurityTest : public CliTest {
 protected:
  ServerProcess StartTlsServer(Strings flags) const {
    flags.insert(flags.end(), {"--tls-cert", identity.certificate, "--tls-key", identity.key});
    return ServerProcess(flags);
  }

  // All that a command prints. It must exit with `status`, and must not show the token.
  std::string RunWithStatus(int status, const std::string& address, const Strings& arguments,
                            Strings environment = {}) const {
    environment.insert(environment.begin(), "env");
    environment.insert(environment.end(), {TILECAST_CLI_PATH, "--server", address});
    environment.insert(environment.end(), arguments.begin(), arguments.end());
    const CommandResult result = RunProcess(environment);
    EXPECT_EQ(result.status, status) << result.errors;
    EXPECT_THAT(result.output + result.errors, ::testing::Not(HasSubstr(token)));
    return result.output + result.errors;
  }

  const Authority authority;
  const std::string ca = authority.certificate();
  const Identity identity = authority.Issue("server");
  const std::string token = "secret-0123456789abcdef";
  const std::string tokens = temp_directory.Write("tokens", "user " + token);
};

TEST_F(CliSecurityTest, SendsATokenFromAFileOrTheEnvironment) {
  const ServerProcess secure = StartTlsServer({"--tokens", tokens});
  const std::string& address = secure.address();
  const std::string ca_variable = "TILECAST_TLS_CA=" + ca;
  for (const std::string& text : {token, token + "\n", "\xef\xbb\xbf" + token + "\r\n"}) {
    RunWithStatus(
        0, address,
        {"spec", "list", "--token-file", temp_directory.Write("token", text), "--tls-ca", ca},
        {"TILECAST_TOKEN=overruled"});
  }
  RunWithStatus(0, address, {"transform", "1"},
                {ca_variable, "TILECAST_TOKEN_FILE=" + temp_directory / "token"});
  RunWithStatus(0, address, {"health"}, {ca_variable});
  EXPECT_THAT(RunWithStatus(4, address, {"spec", "list"}, {ca_variable}),
              HasSubstr("needs a bearer token"));
  EXPECT_THAT(
      RunWithStatus(4, address, {"spec", "delete", "a"}, {ca_variable, "TILECAST_TOKEN=" + token}),
      HasSubstr("admin"));
}

TEST_F(CliSecurityTest, RejectsMalformedTokenWithoutPrintingIt) {
  const std::string& address = server.address();
  for (const std::string& text : {std::string(), "user " + token, token + "\nx", token + "é"}) {
    EXPECT_THAT(
        RunWithStatus(2, address,
                      {"spec", "list", "--token-file", temp_directory.Write("token", text)}),
        HasSubstr("one word"));
  }
  EXPECT_THAT(RunWithStatus(2, address, {"spec", "list", "--token-file", token}),
              HasSubstr("the token file"));
  EXPECT_THAT(RunWithStatus(2, address, {"spec", "list", "--token=" + token}),
              HasSubstr("TILECAST_TOKEN"));
  EXPECT_THAT(RunWithStatus(2, address, {"spec", "get", "--token", token}),
              HasSubstr("TILECAST_TOKEN"));
}

TEST_F(CliSecurityTest, RequiresInsecureFlagForPlaintextToken) {
  const std::string malformed_address =
      "ipv4:malformed";  // Not local, and gRPC cannot connect to it.
  const Strings environment = {"TILECAST_TOKEN=" + token, "TILECAST_INSECURE=1"};
  EXPECT_THAT(RunWithStatus(2, malformed_address, {"spec", "list"}, environment),
              HasSubstr("--insecure"));
  EXPECT_THAT(RunWithStatus(4, malformed_address, {"spec", "list", "--insecure"}, environment),
              HasSubstr("not valid"));
}

TEST_F(CliSecurityTest, PresentsACertificate) {
  const ServerProcess secure = StartTlsServer({"--tls-client-ca", ca});
  const std::string& address = secure.address();
  const auto [cert, key] = authority.Issue("client");
  RunWithStatus(0, address, {"spec", "list", "--tls-ca", ca, "--tls-cert", cert, "--tls-key", key});
  RunWithStatus(0, address, {"spec", "list", "--tls-ca", ca},
                {"TILECAST_CLIENT_CERT=" + cert, "TILECAST_CLIENT_KEY=" + key});
  EXPECT_THAT(RunWithStatus(3, address, {"health", "--tls-ca", ca}),
              HasSubstr("a trusted client certificate"));
  EXPECT_THAT(RunWithStatus(2, address, {"health", "--tls-cert", cert}), HasSubstr("together"));
  EXPECT_THAT(RunWithStatus(2, address, {"health", "--tls-cert", cert, "--tls-key", identity.key}),
              HasSubstr("the private key does not match the certificate"));
}

TEST_F(CliSecurityTest, VerifiesTheServer) {
  const ServerProcess secure = StartTlsServer({});
  const std::string& address = secure.address();
  RunWithStatus(0, address, {"health", "--tls-ca", ca, "--tls-server-name", "localhost"});
  RunWithStatus(0, "ipv4:" + address + "," + address, {"health", "--tls-ca", ca});
  RunWithStatus(0, address, {"health"},
                {"TILECAST_TLS=true", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=" + ca});
  EXPECT_THAT(
      RunWithStatus(3, address, {"health", "--tls-ca", ca, "--tls-server-name", "other.test"}),
      HasSubstr("another server name"));
  EXPECT_THAT(RunWithStatus(3, address, {"health", "--tls"}), HasSubstr("not from a trusted CA"));
  EXPECT_THAT(RunWithStatus(3, address, {"health"}), HasSubstr("may expect TLS"));
  EXPECT_THAT(RunWithStatus(3, server.address(), {"health", "--tls"}),
              HasSubstr("plaintext, not TLS"));
  EXPECT_THAT(RunWithStatus(3, address, {"health", "--tls", "--json"}), ::testing::StartsWith("{"));
}

TEST_F(CliSecurityTest, InvalidTlsSettingNeverFallsBackToPlaintext) {
  const std::string& address = server.address();
  EXPECT_THAT(
      RunWithStatus(2, address, {"health"}, {"TILECAST_TLS_CA=" + temp_directory / "missing"}),
      HasSubstr("the CA file"));
  EXPECT_THAT(RunWithStatus(2, address, {"health", "--tls-ca", tokens}), HasSubstr("PEM"));
  RunWithStatus(2, address, {"health", "--tls-ca", ""});
  RunWithStatus(2, address, {"health"}, {"TILECAST_TLS=maybe"});
  RunWithStatus(0, address, {"health"}, {"TILECAST_TLS=0"});
}

TEST_F(CliSecurityTest, ReportsHealthOnBothPortsWhileDraining) {
  const ServerProcess secure = StartTlsServer(
      {"--tokens", tokens, "--health-listen", "127.0.0.1:0", "--drain-delay", "60s"});
  const std::string health = secure.GetLoggedAddress("health at ");
  EXPECT_EQ(RunWithStatus(
                0, health, {"health"},
                {"TILECAST_TLS_CERT=" + identity.certificate, "TILECAST_TLS_KEY=" + identity.key}),
            "SERVING\n");
  secure.Signal(SIGTERM);
  ASSERT_TRUE(WaitUntil(
      [&] { return RunProcess({TILECAST_CLI_PATH, "--server", health, "health"}).status != 0; }));
  EXPECT_THAT(RunWithStatus(4, health, {"health"}), HasSubstr("NOT_SERVING"));
  EXPECT_THAT(RunWithStatus(4, secure.address(), {"health", "--tls-ca", ca}),
              HasSubstr("NOT_SERVING"));
}

}  // namespace
}  // namespace tilecast::test
