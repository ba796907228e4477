"""Pipelines in PyTorch's eager mode."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from ..pipeline_ops import Arithmetic, Cast, Clip, Op, Pipeline, Reshape, Reverse, Slice, Tile
from ..pipeline_steps import Step, lower_to_steps
from ..workloads import Array, Shape
from .calls import MAX_CHANNEL_COUNT, Call, chain_calls, select_fastest

torch.set_num_threads(1)


def _to_tensor(array: Array) -> Any:
    """Shares the memory. The detour through integers is for bfloat16."""
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, array.dtype.name))


def _bind_elementwise(op: Arithmetic | Clip) -> Any:
    """Returns a function of a tensor and the keyword `out`."""
    if isinstance(op, Arithmetic):
        return partial(getattr(torch, op.name), other=_to_tensor(op.operand))
    if op.minimum.ndim == 0:  # Numbers select a faster kernel than tensors do.
        return partial(torch.clamp, min=op.minimum.item(), max=op.maximum.item())
    return partial(torch.clamp, min=_to_tensor(op.minimum), max=_to_tensor(op.maximum))


def _generate_copy_calls(source: Array, target: Array) -> Iterator[Call]:
    """REQUIRES: `source` has no negative stride."""
    yield partial(_to_tensor(target).copy_, _to_tensor(source))
    if source.shape[-1] == target.shape[-1] <= MAX_CHANNEL_COUNT:
        channels = zip(_to_tensor(target).unbind(-1), _to_tensor(source).unbind(-1), strict=True)
        yield chain_calls([partial(torch.Tensor.copy_, *each) for each in channels], target)


def _generate_flip_calls(source: Array, axes: Shape, target: Array) -> Iterator[Call]:
    tensor, out = _to_tensor(source), _to_tensor(target)
    yield partial(torch.ops.aten.flip.out, tensor, axes, out=out)
    if len(axes) == 1:
        indices = torch.arange(source.shape[axes[0]]).flip(0)
        yield partial(torch.index_select, tensor, axes[0], indices, out=out)


def _bind_step(step: Step) -> Iterator[Call]:
    """Yields calls to make in order."""
    source, target = step.source, step.target
    # PyTorch has no negative strides, so a reversed view takes a copy.
    if axes := tuple(axis for axis, stride in enumerate(source.strides) if stride < 0):
        fits_target = (source.dtype, source.shape) == (target.dtype, target.shape)
        flipped = target if fits_target else np.zeros(source.shape, source.dtype)
        yield select_fastest(_generate_flip_calls(np.flip(source, axes), axes, flipped))
        source = flipped
    if step.op is not None:
        yield partial(_bind_elementwise(step.op), _to_tensor(source), out=_to_tensor(target))
    elif source is not target:
        yield select_fastest(_generate_copy_calls(source, target))


def _bind_allocating_op(op: Op) -> Any:
    """Returns a function from a tensor to a view of it or to a new tensor."""
    match op:
        case Arithmetic() | Clip():
            return _bind_elementwise(op)
        case Cast():
            return partial(torch.Tensor.to, dtype=getattr(torch, op.dtype))
        case Reshape():
            return partial(torch.reshape, shape=op.shape)
        case Reverse():
            return partial(torch.flip, dims=op.axes)
        case Slice(ranges=ranges):
            return lambda tensor: tensor[ranges]
        case Tile():
            return partial(torch.tile, dims=op.multiples)
        case _:
            return partial(torch.permute, dims=op.perm)


def generate_calls(pipeline: Pipeline, out: Array) -> Iterator[Call]:
    steps = lower_to_steps(pipeline, out)
    yield chain_calls([call for step in steps for call in _bind_step(step)], out)

    # torch.flip is fastest when it allocates its result.
    if any(isinstance(op, Reverse) for op in pipeline.ops):
        source, functions = _to_tensor(pipeline.input), list(map(_bind_allocating_op, pipeline.ops))

        def call_allocating_ops() -> Any:
            tensor = source
            for function in functions:
                tensor = function(tensor)
            return tensor.contiguous().view(torch.uint8).numpy()

        yield call_allocating_ops
