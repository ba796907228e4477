// Reads the JSON that `tilecast --json` prints for tensors and specs. Unlike protobuf's JSON, it
// has NumPy's dtype names, and shapes and values as nested lists.

#ifndef TILECAST_CORE_CODEC_PLAIN_JSON_H_
#define TILECAST_CORE_CODEC_PLAIN_JSON_H_

#include "absl/status/statusor.h"
#include "core/codec/json_object.h"
#include "tensorflow/core/framework/tensor.pb.h"
#include "tensorflow/core/protobuf/struct.pb.h"

namespace tilecast {

// Whether `object` has "values", or a "dtype" string that is not spelled like "DT_FLOAT".
bool IsPlainJson(const JsonObject& object);

// {"dtype": "float32", "shape": [2], "values": [1.0, "NaN"]}. "shape" is optional.
absl::StatusOr<tensorflow::TensorProto> ParsePlainJsonTensor(const JsonObject& object);

// {"name": "a", "version": 1, "dtype": "int32", "shape": [-1], "minimum": 0, "maximum": null}.
// "dtype" and "shape" are required, and a null "shape" matches any. "version" is ignored.
absl::StatusOr<tensorflow::BoundedTensorSpecProto> ParsePlainJsonSpec(const JsonObject& object);

}  // namespace tilecast

#endif  // TILECAST_CORE_CODEC_PLAIN_JSON_H_
