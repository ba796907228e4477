#include "server/grpc/tensor_service.h"

#include <functional>

#include "server/grpc/batch_handler.h"
#include "server/grpc/tensor_handlers.h"

namespace tilecast {

Service CreateTensorService(const TensorServiceState& state) {
  return {
      .descriptor = v1::TransformRequest::descriptor()->file()->service(0),
      .methods = {{"Transform", Role::kUser, std::bind_front(CreateTransformHandler, state)},
                  {"TransformUpload", Role::kUser, std::bind_front(CreateUploadHandler, state)},
                  {"TransformBatch", Role::kUser, std::bind_front(CreateBatchHandler, state)},
                  {"Validate", Role::kUser, std::bind_front(CreateValidateHandler, state)}},
  };
}

}  // namespace tilecast
