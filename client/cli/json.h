// Formats the output of --json.

#ifndef TILECAST_CLI_JSON_H_
#define TILECAST_CLI_JSON_H_

#include <string>
#include <string_view>

#include "core/codec/tensor_proto_reader.h"
#include "core/tensor/shape.h"

namespace tilecast::cli {

// A JSON string, or {"b64": "..."} for bytes that are not UTF-8.
std::string FormatJsonString(std::string_view text);

// [2, 3], never abbreviated.
std::string FormatJsonDims(Dims dims);

// The members "dtype" and "shape", without braces.
std::string FormatJsonTypeMembers(const TensorType& type);

}  // namespace tilecast::cli

#endif  // TILECAST_CLI_JSON_H_
