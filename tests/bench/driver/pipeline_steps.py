"""Lowers a pipeline to steps between preallocated arrays, for libraries that have strided views.

Transposes, slices, reversals and most reshapes become views, which are made in advance and cost
nothing per call. Elementwise ops run in place, and the last buffer is the caller's.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .pipeline_ops import Arithmetic, Cast, Clip, Pipeline, Reshape, Tile
from .workloads import Array, Shape, get_broadcast_shapes


@dataclass(frozen=True, eq=False)
class Step:
    """Computes `op` from `source` into the contiguous `target`, which may be the same array."""

    op: Arithmetic | Clip | None
    """None for a copy, which also broadcasts and converts the dtype."""
    source: Array
    target: Array


def _lower(pipeline: Pipeline, allocate: Callable[[Shape, str], Array]) -> list[Step]:
    """The `target` of the last step holds the result."""
    steps: list[Step] = []
    current = pipeline.input

    def is_whole_buffer() -> bool:
        return bool(steps) and current.flags.c_contiguous and current.size == steps[-1].target.size

    def add_step(op: Arithmetic | Clip | None, target: Array) -> Array:
        steps.append(Step(op, current, target))
        return target

    for op in pipeline.ops:
        dtype = current.dtype.name
        match op:
            case Cast():
                current = add_step(None, allocate(current.shape, op.dtype))
            case Arithmetic() | Clip():
                target = current if is_whole_buffer() else allocate(current.shape, dtype)
                current = add_step(op, target)
            case Tile():
                source_shape, target_shape = get_broadcast_shapes(current.shape, op.multiples)
                shape = np.multiply(current.shape, op.multiples)
                current = current.reshape(source_shape, copy=False)
                current = add_step(None, allocate(target_shape, dtype)).reshape(shape)
            case Reshape():
                try:
                    current = current.reshape(op.shape, copy=False)
                except ValueError:  # The strides cannot express the new shape.
                    current = op.apply(add_step(None, allocate(current.shape, dtype)))
            case _:
                current = op.apply(current)
    if not is_whole_buffer():
        add_step(None, allocate(current.shape, current.dtype.name))
    return steps


def lower_to_steps(pipeline: Pipeline, out: Array) -> list[Step]:
    """Returns steps that leave the result of `pipeline` in `out`."""
    buffers: list[Array] = []

    def allocate(shape: Shape, dtype: str) -> Array:
        buffers.append(np.zeros(math.prod(shape), dtype))
        return buffers[-1].reshape(shape)

    _lower(pipeline, allocate)  # Finds out which buffers are needed.
    remaining = iter([*buffers[:-1], out])
    return _lower(pipeline, lambda shape, _: next(remaining).reshape(shape))
