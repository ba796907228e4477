"""Equivalent forms of a pipeline, as an expert would write it for a peer.

A peer runs one op at a time, so its speed depends on the order of the ops and on the shapes of the
operands. tilecast always gets the pipeline as it was written.
"""

import math
from collections.abc import Callable

import numpy as np

from .pipeline_ops import (
    Arithmetic,
    Cast,
    Clip,
    ElementwiseOp,
    Op,
    Pipeline,
    Reshape,
    Reverse,
    Slice,
    Tile,
    Transpose,
)
from .workloads import Array, Shape

_MIN_INNER_LOOP_LENGTH = 1024


def _map_operands(op: ElementwiseOp, function: Callable[[Array], Array]) -> ElementwiseOp:
    """Applies `function` to each operand that is not a scalar."""

    def convert(operand: Array) -> Array:
        return function(operand).copy() if operand.ndim else operand

    match op:
        case Arithmetic(name, operand):
            return Arithmetic(name, convert(operand))
        case Clip(minimum, maximum):
            return Clip(convert(minimum), convert(maximum))
        case Cast():
            return op


def _get_operand_shape(op: ElementwiseOp) -> Shape:
    return (
        () if isinstance(op, Cast) else (op.minimum if isinstance(op, Clip) else op.operand).shape
    )


def _apply_to_operand(layout: Transpose | Slice | Reverse, operand: Array, shape: Shape) -> Array:
    """Returns the operand for after `layout`, given the one that broadcasts onto `shape`."""
    view = layout.apply(np.broadcast_to(operand, shape))
    return view[tuple(slice(None if stride else 1) for stride in view.strides)]


def _swap(first: Op, second: Op, shape: Shape) -> tuple[Op, Op] | None:
    """Returns the two ops in the opposite order, if that is valid and can be faster."""
    match first, second:
        case (
            (Cast() | Arithmetic() | Clip()) as op,
            (Transpose() | Slice() | Reverse()) as layout,
        ):
            return layout, _map_operands(op, lambda each: _apply_to_operand(layout, each, shape))
        case ((Cast() | Arithmetic() | Clip()) as op, Reshape()) if not _get_operand_shape(op):
            return second, first
        case (Reverse(axes), Transpose(perm)) if len(shape) - 1 in axes and perm[-1] not in axes:
            return second, Reverse(tuple(map(perm.index, axes)))  # It then moves whole rows.
        case (Tile(multiples), (Cast() | Arithmetic() | Clip()) as op):
            pairs = zip(reversed(multiples), reversed(_get_operand_shape(op)), strict=False)
            if all(1 in pair for pair in pairs):
                return second, first
    return None


def _reorder(pipeline: Pipeline) -> Pipeline:
    """Moves elementwise ops after slices, transposes, reversals and reshapes, and before tiles."""
    for index, stage in enumerate(pipeline.compute_stages()[:-2]):
        ops = pipeline.ops
        if swapped := _swap(ops[index], ops[index + 1], stage.shape):
            return _reorder(Pipeline(pipeline.input, (*ops[:index], *swapped, *ops[index + 2 :])))
    return pipeline


def _expand_operand(operand: Array, shape: Shape) -> Array:
    """Broadcasts `operand` along the last dimensions of `shape`, to lengthen the inner loop."""
    axis = len(shape)
    while axis > 0 and math.prod(shape[axis:]) < _MIN_INNER_LOOP_LENGTH:
        axis -= 1
    return np.broadcast_to(operand, np.broadcast_shapes(operand.shape, shape[axis:]))


def _expand_operands(pipeline: Pipeline) -> Pipeline:
    def expand(op: Op, shape: Shape) -> Op:
        if isinstance(op, Arithmetic | Clip):
            return _map_operands(op, lambda operand: _expand_operand(operand, shape))
        return op

    shapes = [stage.shape for stage in pipeline.compute_stages()[:-1]]
    return Pipeline(pipeline.input, tuple(map(expand, pipeline.ops, shapes, strict=True)))


def list_equivalent_pipelines(pipeline: Pipeline) -> list[Pipeline]:
    """Returns `pipeline` and its distinct rewrites."""
    orders = [pipeline, _reorder(pipeline)]
    return list({str(each): each for each in [*orders, *map(_expand_operands, orders)]}.values())
