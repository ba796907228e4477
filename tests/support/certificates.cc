#include "tests/support/certificates.h"

namespace tilecast::test {
namespace {

Identity MakeIdentity(const TempDir& directory, const std::string& name,
                      const CertificateOptions& options,
                      const std::vector<std::string>& issuer_arguments) {
  Identity identity = {directory / (name + ".pem"), directory / (name + ".key")};
  std::vector<std::string> command = {
      "openssl", "req",       "-x509",       "-days", "2",
      "-nodes",  "-subj",     "/CN=" + name, "-out",  identity.certificate,
      "-keyout", identity.key};
  if (options.rsa_bits > 0) {
    command.insert(command.end(), {"-newkey", "rsa:" + std::to_string(options.rsa_bits)});
  } else {
    command.insert(command.end(),
                   {"-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:" + options.curve});
  }
  command.append_range(issuer_arguments);
  command.append_range(options.openssl_arguments);
  RunOrThrow(command);
  return identity;
}

}  // namespace

Authority::Authority(const CertificateOptions& options)
    : identity_(MakeIdentity(temp_directory_, "authority", options, {})) {}

Authority::Authority(const Authority& issuer, const std::string& name,
                     const CertificateOptions& options)
    : identity_(MakeIdentity(temp_directory_, name, options,
                             {"-CA", issuer.certificate(), "-CAkey", issuer.key()})) {}

Identity Authority::Issue(const std::string& name, const CertificateOptions& options) const {
  return MakeIdentity(
      temp_directory_, name, options,
      {"-CA", identity_.certificate, "-CAkey", identity_.key, "-addext",
       "basicConstraints=CA:FALSE", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"});
}

}  // namespace tilecast::test
