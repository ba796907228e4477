// TransformBatch: one job after another, with their replies packed together.

#ifndef TILECAST_SERVER_GRPC_BATCH_HANDLER_H_
#define TILECAST_SERVER_GRPC_BATCH_HANDLER_H_

#include <memory>

#include "server/grpc/tensor_service.h"

namespace tilecast {

// The arguments outlive the handler.
std::unique_ptr<Handler> CreateBatchHandler(const TensorServiceState& state,
                                            const CallContext& context);

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_BATCH_HANDLER_H_
