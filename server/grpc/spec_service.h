// SpecService: registers, reads, lists and deletes specs.

#ifndef TILECAST_SERVER_GRPC_SPEC_SERVICE_H_
#define TILECAST_SERVER_GRPC_SPEC_SERVICE_H_

#include "server/grpc/service_table.h"
#include "server/grpc/spec_refresher.h"
#include "server/registry/registry.h"

namespace tilecast {

// Both arguments outlive the result.
Service CreateSpecService(Registry& registry, const SpecRefresher& spec_refresher);

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_SPEC_SERVICE_H_
