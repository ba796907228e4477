// Registers a spec, receives a result larger than one gRPC message, and reads a violation.

import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const schemas = protoLoader.loadSync(
  ["tilecast/v1/spec_service.proto", "tilecast/v1/tensor_service.proto"],
  {
    includeDirs: [fileURLToPath(new URL("../../../proto", import.meta.url))],
    defaults: true,
    enums: String,
    longs: String,
  },
);
const { SpecService, TensorService } = grpc.loadPackageDefinition(schemas).tilecast.v1;

const address = process.env.TILECAST_SERVER ?? "127.0.0.1:50051";
if (!address) throw new Error("TILECAST_SERVER is empty");
const specs = new SpecService(address, grpc.credentials.createInsecure());
const tensors = new TensorService(address, grpc.credentials.createInsecure());
const registerSpec = promisify(specs.registerSpec).bind(specs);
const validate = promisify(tensors.validate).bind(tensors);

const makeShape = (sizes) => ({ dim: sizes.map((size) => ({ size })) });
const makeTensor = (sizes, intVal) => ({
  dtype: "DT_INT32",
  tensorShape: makeShape(sizes),
  intVal,
});

// Concatenates the chunks of a result, which is complete only when `last` is set.
async function transformTensor(request) {
  const chunks = [];
  for await (const reply of tensors.transform(request)) {
    chunks.push(reply.tensor.tensorContent);
    if (reply.last) return Buffer.concat(chunks);
  }
  throw new Error("the result is incomplete");
}

const spec = await registerSpec({
  spec: {
    name: "example/action",
    dtype: "DT_INT32",
    shape: makeShape([1, 3]),
    minimum: makeTensor([], [0]),
    maximum: makeTensor([3], [5, 5, 1]),
  },
});
console.log(`registered ${spec.name} v${spec.version}`);

const content = await transformTensor({
  tensor: makeTensor([1, 3], [4, 2, 1]),
  inputSpec: { name: "example/action" },
  ops: [{ tile: { multiples: [500_000, 1] } }],
});
const row = [12, 8, 4].map((fromEnd) => content.readInt32LE(content.length - fromEnd));
console.log(`received ${content.length} bytes, ending in [${row}]`);

const verdict = await validate({
  tensor: makeTensor([1, 3], [1, 1, 2]),
  spec: { name: "example/action" },
});
for (const { kind, index, actual, expected } of verdict.report.violations) {
  console.log(`${kind} at [${index}]: found ${actual}, expected ${expected}`);
}

specs.close();
tensors.close();
