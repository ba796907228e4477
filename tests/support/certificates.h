// Certificates for tests, made by the `openssl` program.

#ifndef TILECAST_TESTS_SUPPORT_CERTIFICATES_H_
#define TILECAST_TESTS_SUPPORT_CERTIFICATES_H_

#include <string>

#include "tests/support/process.h"

namespace tilecast::test {

// The paths of two PEM files.
struct Identity {
  std::string certificate;
  std::string key;
};

// A new certificate authority. Its files, and those that it issues, last as long as it does.
class Authority {
 public:
  Authority();

  const std::string& certificate() const { return own_.certificate; }

  // For a server or a client, and valid for localhost and 127.0.0.1.
  Identity Issue(const std::string& name) const;

 private:
  TempDir temp_directory_;
  Identity own_;
};

}  // namespace tilecast::test

#endif  // TILECAST_TESTS_SUPPORT_CERTIFICATES_H_
