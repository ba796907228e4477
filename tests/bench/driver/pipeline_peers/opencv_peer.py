"""Pipelines in OpenCV. As in any Python program that uses it, NumPy does the slices and tiles."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

from ..pipeline_ops import Arithmetic, Cast, Clip, Op, Pipeline, Reshape, Reverse, Transpose
from ..workloads import Array
from . import numpy_peer
from .calls import MAX_CHANNEL_COUNT, Call, chain_calls, select_fastest

cv2.setNumThreads(1)

_DEPTHS = {"float16": cv2.CV_16F, "float32": cv2.CV_32F, "float64": cv2.CV_64F}
_MAX_CALLS_PER_OP = 256


def _as_row(array: Array) -> Array:
    return array.reshape(1, -1)


def _bind_cast(source: Array, target: Array) -> Call:
    """The Python binding has no Mat::convertTo."""
    depth = _DEPTHS[target.dtype.name]
    return partial(cv2.multiply, _as_row(source), 1.0, _as_row(target), dtype=depth)


def _generate_binary_calls(
    function: Any, source: Array, operand: Array, target: Array
) -> Iterator[Call]:
    expanded = np.broadcast_to(operand, source.shape)
    # The operand is constant within each plane: the dimensions from `axis` on.
    axis = max((i + 1 for i, stride in enumerate(expanded.strides) if stride), default=0)
    if math.prod(source.shape[:axis]) <= _MAX_CALLS_PER_OP:
        planes = [
            (_as_row(source[*i, ...]), float(expanded[*i, ...].flat[0]), _as_row(target[*i, ...]))
            for i in np.ndindex(source.shape[:axis])
        ]
        yield chain_calls([partial(function, *plane) for plane in planes], target)
    if operand.ndim == 1 and operand.size <= MAX_CHANNEL_COUNT:
        shape, scalar = (1, -1, operand.size), (*map(float, operand), 0, 0, 0)[:4]
        yield partial(function, source.reshape(shape), scalar, target.reshape(shape))
    yield partial(function, _as_row(source), _as_row(expanded.copy()), _as_row(target))


def _generate_transpose_calls(op: Transpose, source: Array, target: Array) -> Iterator[Call]:
    # The binding would take the last of exactly three dimensions for channels.
    order = [0, 1, *(axis + 2 for axis in op.perm)]
    yield partial(cv2.transposeND, source[None, None], order, target[None, None])

    # Some permutations are a batch of matrix transposes, for which there are faster functions.
    first = next(axis for axis, source_axis in enumerate(op.perm) if axis != source_axis)
    middle, batch_size = op.perm[first], math.prod(source.shape[:first])
    is_rotation = op.perm[first:] == (*range(middle, source.ndim), *range(first, middle))
    if not is_rotation or batch_size > _MAX_CALLS_PER_OP:
        return
    row_count = math.prod(source.shape[first:middle])
    sources = source.reshape(batch_size, row_count, -1)
    pairs = list(zip(sources, target.reshape(batch_size, -1, row_count), strict=True))
    yield chain_calls([partial(cv2.transpose, *pair) for pair in pairs], target)
    if sources.shape[2] <= MAX_CHANNEL_COUNT:
        yield chain_calls([partial(cv2.split, s[None], list(t[:, None])) for s, t in pairs], target)
    if row_count <= MAX_CHANNEL_COUNT:
        yield chain_calls([partial(cv2.merge, list(s[:, None]), t[None]) for s, t in pairs], target)


def _generate_flip_calls(axis: int, source: Array, target: Array) -> Iterator[Call]:
    shape = (math.prod(source.shape[:axis]), source.shape[axis], -1)
    source, target = source.reshape(shape), target.reshape(shape)
    yield partial(cv2.flipND, source[None], 2, target[None])
    if source.shape[2] <= MAX_CHANNEL_COUNT:
        yield partial(cv2.flip, source, 1, target)
    if source.shape[1:] == (3, 1) and source.dtype in (np.uint8, np.float32):
        pixels, out = source.reshape(1, -1, 3), target.reshape(1, -1, 3)
        yield partial(cv2.cvtColor, pixels, cv2.COLOR_RGB2BGR, out)


def _bind_op(op: Op, source: Array, target: Array) -> Iterator[Call]:
    """Yields calls to make in order."""
    match op:
        case Cast():
            yield _bind_cast(source, target)
        case Arithmetic():
            function = getattr(cv2, op.name)
            yield select_fastest(_generate_binary_calls(function, source, op.operand, target))
        case Clip():
            yield select_fastest(_generate_binary_calls(cv2.max, source, op.minimum, target))
            yield select_fastest(_generate_binary_calls(cv2.min, target, op.maximum, target))
        case Transpose():
            yield select_fastest(_generate_transpose_calls(op, source, target))
        case Reverse():
            for axis in op.axes:
                flipped = target if axis == op.axes[-1] else np.zeros_like(target)
                yield select_fastest(_generate_flip_calls(axis, source, flipped))
                source = flipped
        case _:
            yield next(numpy_peer.generate_calls(Pipeline(source, (op,)), target))


def generate_calls(pipeline: Pipeline, out: Array) -> Iterator[Call]:
    if pipeline.input.dtype == np.int64:  # The binding does not take it.
        return
    stages = pipeline.compute_stages()
    indices = [index for index, op in enumerate(pipeline.ops) if not isinstance(op, Reshape)]
    calls: list[Call] = []
    target = out
    for index in reversed(indices):  # From `out` backwards, so that arithmetic can be in place.
        op, before, after = pipeline.ops[index], stages[index], stages[index + 1]
        if index == indices[0]:
            source = pipeline.input
        else:
            source = target if isinstance(op, Arithmetic | Clip) else before.copy()
        calls[:0] = _bind_op(op, source.reshape(before.shape), target.reshape(after.shape))
        target = source
    if calls:
        yield chain_calls(calls, out)


def bind_blob(images: Array, mean: Array, deviation: Array, out: Array, *, bgr: bool) -> Call:
    """Normalizes `images` with blobFromImages, which multiplies by reciprocals."""
    parameters = cv2.dnn.Image2BlobParams()
    parameters.mean, parameters.scalefactor = (255 * mean).tolist(), (1 / 255 / deviation).tolist()
    parameters.swapRB = bgr
    blob = out if out.dtype == np.float32 else np.zeros(out.shape, np.float32)
    calls: list[Call] = [partial(cv2.dnn.blobFromImagesWithParams, list(images), blob, parameters)]
    return chain_calls(calls if blob is out else [*calls, _bind_cast(blob, out)], out)


def bind_folded(images: Array, mean: Array, deviation: Array, out: Array, *, bgr: bool) -> Call:
    """As bind_blob, with the cast and the arithmetic folded into one multiply-add per plane."""
    planes = list(np.zeros(out.shape[1:], np.uint8))
    scales, offsets = (1 / 255 / deviation).tolist(), (-mean / deviation).tolist()
    depth = _DEPTHS[out.dtype.name]
    calls: list[Call] = []
    for image, targets in zip(images, out, strict=True):
        calls.append(partial(cv2.split, image, planes[::-1] if bgr else planes))
        for plane, scale, offset, target in zip(planes, scales, offsets, targets, strict=True):
            calls.append(partial(cv2.addWeighted, plane, scale, plane, 0, offset, target, depth))
    return chain_calls(calls, out)
