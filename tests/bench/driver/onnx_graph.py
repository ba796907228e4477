"""Runs a chain of ONNX nodes between two arrays, on one thread of ONNX Runtime."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import onnxruntime
from onnx import helper, numpy_helper

from .workloads import Array


@dataclass(frozen=True)
class Node:
    """Its inputs are the previous node's output, followed by `constants`."""

    op_type: str
    constants: Sequence[Array] = ()
    attributes: dict[str, Any] = field(default_factory=dict)


def bind_graph(nodes: Sequence[Node], source: Array, out: Array) -> Callable[[], None]:
    """Returns a call that reads `source` and writes `out`, both of which must outlive it."""
    names = [f"tensor{index}" for index in range(len(nodes) + 1)]
    node_protos, initializers = [], []
    for index, node in enumerate(nodes):
        constants = {f"constant{index}_{i}": each for i, each in enumerate(node.constants)}
        initializers += [numpy_helper.from_array(each, name) for name, each in constants.items()]
        inputs, outputs = [names[index], *constants], [names[index + 1]]
        node_protos.append(helper.make_node(node.op_type, inputs, outputs, **node.attributes))
    source_type, out_type = map(helper.np_dtype_to_tensor_dtype, (source.dtype, out.dtype))
    source_info = helper.make_tensor_value_info(names[0], source_type, source.shape)
    out_info = helper.make_tensor_value_info(names[-1], out_type, out.shape)
    graph = helper.make_graph(node_protos, "bench", [source_info], [out_info], initializers)
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False
    )
    binding = session.io_binding()
    binding.bind_input(names[0], "cpu", 0, source_type, source.shape, source.ctypes.data)
    binding.bind_output(names[-1], "cpu", 0, out_type, out.shape, out.ctypes.data)
    return partial(session.run_with_iobinding, binding)
