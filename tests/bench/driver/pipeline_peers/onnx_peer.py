"""Pipelines as ONNX Runtime graphs, with all its optimizations."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from onnx import helper
from onnxruntime.capi import onnxruntime_pybind11_state as errors

from ..onnx_graph import Node, bind_graph
from ..pipeline_ops import Arithmetic, Cast, Clip, Op, Pipeline, Reshape, Reverse, Slice, Tile
from ..workloads import Array
from .calls import Call, chain_calls

_ARITHMETIC_OP_TYPES = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div"}


def _make_indices(*lists: Any) -> list[Array]:
    return [np.array(each, np.int64) for each in lists]


def _convert_op(op: Op, shape: tuple[int, ...], *, reverse_by_gather: bool) -> list[Node]:
    match op:
        case Cast():
            to = helper.np_dtype_to_tensor_dtype(np.dtype(op.dtype))
            return [Node("Cast", attributes={"to": to})]
        case Arithmetic():
            return [Node(_ARITHMETIC_OP_TYPES[op.name], [op.operand])]
        case Clip() if op.minimum.ndim:  # Clip takes only scalars.
            return [Node("Max", [op.minimum]), Node("Min", [op.maximum])]
        case Clip():
            return [Node("Clip", [op.minimum, op.maximum])]
        case Reshape():
            return [Node("Reshape", _make_indices(op.shape))]
        case Reverse() if reverse_by_gather:
            return [
                Node("Gather", _make_indices(range(shape[axis])[::-1]), {"axis": axis})
                for axis in op.axes
            ]
        case Reverse():
            minus_ones, ends = [-1] * len(op.axes), [-shape[axis] - 1 for axis in op.axes]
            return [Node("Slice", _make_indices(minus_ones, ends, op.axes, minus_ones))]
        case Slice():
            return [Node("Slice", _make_indices(op.begin, np.add(op.begin, op.size)))]
        case Tile():
            return [Node("Tile", _make_indices(op.multiples))]
        case _:
            return [Node("Transpose", attributes={"perm": op.perm})]


def generate_calls(pipeline: Pipeline, out: Array) -> Iterator[Call]:
    stages = list(zip(pipeline.ops, pipeline.compute_stages()[:-1], strict=True))
    for reverse_by_gather in {False, any(isinstance(op, Reverse) for op in pipeline.ops)}:
        nodes = [
            node
            for op, stage in stages
            for node in _convert_op(op, stage.shape, reverse_by_gather=reverse_by_gather)
        ]
        try:
            yield chain_calls([bind_graph(nodes, pipeline.input, out)], out)
        except errors.NotImplemented:  # It has no kernel for an op's dtype.
            return
