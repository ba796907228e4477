"""Generates random pipelines, which no kernel was tuned for."""

import math
import random

import numpy as np

from .pipeline_ops import (
    ARITHMETIC_NAMES,
    Arithmetic,
    Cast,
    Clip,
    Op,
    Pipeline,
    Reshape,
    Reverse,
    Slice,
    Tile,
    Transpose,
)
from .workloads import Array, Shape

_FLOAT_DTYPES = ("float16", "float32", "float64")
_INPUT_DTYPES = ("uint8", "int16", "int32", *_FLOAT_DTYPES)
_OP_NAMES = (*ARITHMETIC_NAMES, "cast", "clip", "transpose", "reshape", "slice", "reverse", "tile")
_MIN_ELEMENT_COUNT, _MAX_ELEMENT_COUNT = 1 << 15, 1 << 21


def make_values(dtype: str, shape: Shape, minimum: float = 0, maximum: float = 255) -> Array:
    """Returns uniformly distributed values, the same ones for the same arguments."""
    return np.asarray(np.random.default_rng(0).uniform(minimum, maximum, shape)).astype(dtype)


def make_arithmetic(name: str, dtype: str, shape: Shape) -> Arithmetic:
    """Seven of these keep values of up to 255 finite in float16."""
    assert name in ARITHMETIC_NAMES
    return Arithmetic(name, make_values(dtype, shape, 0.5, 2))


def make_clip(dtype: str, shape: Shape) -> Clip:
    return Clip(make_values(dtype, shape, 10, 50), make_values(dtype, shape, 150, 200))


def _generate_shape(generator: random.Random) -> Shape:
    """The rank is 1 to 5, and the logarithm of the element count is uniform."""
    exponent = generator.uniform(math.log2(_MIN_ELEMENT_COUNT), math.log2(_MAX_ELEMENT_COUNT))
    weights = [generator.expovariate() for _ in range(generator.randint(1, 5))]
    return tuple(max(2, round(2 ** (exponent * weight / sum(weights)))) for weight in weights)


def _generate_operand_shape(generator: random.Random, shape: Shape) -> Shape:
    """Returns a scalar's shape, or that of a vector along one dimension."""
    axis = generator.randrange(len(shape))
    if generator.random() < 0.5 or shape[axis] > 4096:
        return ()
    return (shape[axis], *[1] * (len(shape) - axis - 1))


def _generate_op(generator: random.Random, array: Array) -> Op | None:
    """Returns None if the op that was drawn is invalid for `array`, or would not change it."""
    dtype, shape, axes = array.dtype.name, array.shape, range(array.ndim)
    match generator.choice(_OP_NAMES):
        case "cast":
            return Cast(generator.choice([each for each in _FLOAT_DTYPES if each != dtype]))
        case "clip":
            return make_clip(dtype, _generate_operand_shape(generator, shape))
        case "transpose":
            perm = tuple(generator.sample(axes, len(axes)))
            return Transpose(perm) if perm != tuple(axes) else None
        case "reshape" if array.ndim > 1:
            axis = generator.randrange(array.ndim - 1)
            return Reshape((*shape[:axis], shape[axis] * shape[axis + 1], *shape[axis + 2 :]))
        case "slice":
            size = tuple(generator.choice([n, generator.randint(n // 2 + 1, n)]) for n in shape)
            begin = tuple(generator.randint(0, n - k) for n, k in zip(shape, size, strict=True))
            return Slice(begin, size) if size != shape else None
        case "reverse":
            return Reverse(tuple(generator.sample(axes, generator.randint(1, min(2, len(axes))))))
        case "tile":
            multiples = tuple(generator.choice([1, 1, 2, 3]) for _ in shape)
            is_valid = array.size < array.size * math.prod(multiples) <= _MAX_ELEMENT_COUNT
            return Tile(multiples) if is_valid else None
        case name if name in ARITHMETIC_NAMES and dtype in _FLOAT_DTYPES:
            return make_arithmetic(name, dtype, _generate_operand_shape(generator, shape))
    return None


def generate_pipeline(generator: random.Random) -> Pipeline:
    """Returns a pipeline of 2 to 7 ops."""
    source = array = make_values(generator.choice(_INPUT_DTYPES), _generate_shape(generator))
    op_count = generator.randint(2, 7)
    ops: list[Op] = []
    while len(ops) < op_count:
        if op := _generate_op(generator, array):
            ops.append(op)
            array = op.apply(array)
    return Pipeline(source, tuple(ops))
