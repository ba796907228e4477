// gRPC's standard reflection service, implemented here for the reason given in health_service.h.

#ifndef TILECAST_SERVER_GRPC_REFLECTION_SERVICE_H_
#define TILECAST_SERVER_GRPC_REFLECTION_SERVICE_H_

#include "server/grpc/service_table.h"

namespace tilecast {

// Lists `services`, which outlives the result, and serves every schema linked into the program.
Service CreateReflectionService(const ServiceTable& services);

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_REFLECTION_SERVICE_H_
