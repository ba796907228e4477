#include "server/security/tls_files.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/codec/message_file.h"
#include "core/transport/pem.h"

namespace tilecast {

absl::StatusOr<TlsFiles> ReadTlsFiles(const SecurityOptions& options) {
  TlsFiles files;
  ABSL_ASSIGN_OR_RETURN(files.certificate, ReadFile(options.certificate),
                        AnnotateStatus(options.certificate, _));
  ABSL_ASSIGN_OR_RETURN(files.key, ReadFile(options.key), AnnotateStatus(options.key, _));
  if (!options.client_ca.empty()) {
    ABSL_ASSIGN_OR_RETURN(files.client_ca, ReadFile(options.client_ca),
                          AnnotateStatus(options.client_ca, _));
  }
  return files;
}

absl::Status CheckTlsFiles(const TlsFiles& files, const SecurityOptions& options) {
  if (!options.client_ca.empty()) {
    ABSL_RETURN_IF_ERROR(AnnotateStatus(options.client_ca, CheckCaCertificates(files.client_ca)));
  }
  return AnnotateStatus(absl::StrCat(options.certificate, " and ", options.key),
                        CheckTlsIdentity(files.certificate, files.key, TlsSide::kServer));
}

}  // namespace tilecast
