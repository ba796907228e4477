// The calls that carry one tensor. The arguments outlive each handler.

#ifndef TILECAST_SERVER_GRPC_TENSOR_HANDLERS_H_
#define TILECAST_SERVER_GRPC_TENSOR_HANDLERS_H_

#include <memory>

#include "server/grpc/tensor_service.h"

namespace tilecast {

std::unique_ptr<Handler> CreateTransformHandler(const TensorServiceState& state,
                                                const CallContext& context);
std::unique_ptr<Handler> CreateUploadHandler(const TensorServiceState& state,
                                             const CallContext& context);
std::unique_ptr<Handler> CreateValidateHandler(const TensorServiceState& state,
                                               const CallContext& context);

}  // namespace tilecast

#endif  // TILECAST_SERVER_GRPC_TENSOR_HANDLERS_H_
