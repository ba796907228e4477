#!/usr/bin/env bash
# Registers a spec, receives a result larger than one gRPC message, and reads a violation.
# The server supports reflection, so grpcurl needs no schema files.
set -euo pipefail

address=${TILECAST_SERVER-127.0.0.1:50051}
: "${address:?TILECAST_SERVER is empty}"

# call_method METHOD: sends the JSON on standard input and prints each reply as JSON.
call_method() {
  grpcurl -plaintext -d @ "$address" "tilecast.v1.$1"
}

call_method SpecService/RegisterSpec <<'END' | jq -r '"registered \(.name) v\(.version)"'
{"spec": {
  "name": "example/action",
  "dtype": "DT_INT32",
  "shape": {"dim": [{"size": 1}, {"size": 3}]},
  "minimum": {"dtype": "DT_INT32", "int_val": [0]},
  "maximum": {"dtype": "DT_INT32", "tensor_shape": {"dim": [{"size": 3}]}, "int_val": [5, 5, 1]}
}}
END

# A result arrives in chunks, and is complete only when `last` is set. JSON encodes bytes in base64;
# add "encoding": "ENCODING_TYPED" to the request to get numbers in `int_val` instead.
content=$(mktemp)
trap 'rm "$content"' EXIT
call_method TensorService/Transform <<'END' |
{
  "tensor": {
    "dtype": "DT_INT32",
    "tensor_shape": {"dim": [{"size": 1}, {"size": 3}]},
    "int_val": [4, 2, 1]
  },
  "input_spec": {"name": "example/action"},
  "ops": [{"tile": {"multiples": [500000, 1]}}]
}
END
  jq -r --slurp 'if last.last then .[].tensor.tensor_content // error("no values")
    else error("incomplete") end' |
  base64 --decode >"$content"
row=$(tail -c 12 "$content" | od -An -td4 | xargs)
echo "received $(wc -c <"$content") bytes, ending in [$row]"

call_method TensorService/Validate <<'END' |
{
  "tensor": {
    "dtype": "DT_INT32",
    "tensor_shape": {"dim": [{"size": 1}, {"size": 3}]},
    "int_val": [1, 1, 2]
  },
  "spec": {"name": "example/action"}
}
END
  jq -r '.report.violations[] |
    "\(.kind) at [\(.index | join(" "))]: found \(.actual), expected \(.expected)"'
