"""Generates random lists of ops, and computes their expected results with NumPy."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import tilecast
from samples import ARITHMETIC_FLOATS, FLOATS, QUANTISED, make_random_array

ARITHMETIC_OPS = {
    tilecast.Add: np.add,
    tilecast.Subtract: np.subtract,
    tilecast.Multiply: np.multiply,
    tilecast.Divide: np.divide,
}
MAX_TILED_SIZE = 1 << 22


@dataclass
class Step:
    op: tilecast.Op
    compute: Callable
    is_layout: bool = False


@dataclass
class Overflow:
    """The first arithmetic op that makes a finite element infinite."""

    op_index: int
    flat_input_indices: np.ndarray


def run_steps(steps, values):
    """Returns the result as an array, or an Overflow."""
    indices = np.arange(values.size).reshape(values.shape)
    for op_index, step in enumerate(steps):
        result = np.asarray(step.compute(values), values.dtype if step.is_layout else None)
        if step.is_layout:
            indices = step.compute(indices)
        elif type(step.op) in ARITHMETIC_OPS:
            overflowed = np.isfinite(values) & np.isinf(result)
            if overflowed.any():
                return Overflow(op_index, indices[overflowed])
        values = result
    return values


def make_shape(rng, size):
    """Returns a shape of rank 1 to 5 with about `size` elements, often with short dimensions."""
    shape = []
    for _ in range(rng.integers(5)):
        limit = 5 if rng.random() < 0.5 else math.sqrt(size)
        shape.append(int(rng.uniform(1, max(min(limit, size), 1) + 1)))
        size = -(-size // shape[-1])
    return tuple(rng.permutation([*shape, size]).tolist())


def make_values(rng, name, shape):
    """Returns edge cases and random bits or, more often, floats that rarely overflow."""
    values = make_random_array(name, shape, rng)
    if name not in ARITHMETIC_FLOATS or rng.random() < 0.25:
        return values
    is_retained = ~(np.abs(values) > 1) & (rng.random(shape) < 0.1)  # NaNs, zeros and subnormals.
    return np.where(is_retained, values, np.asarray(rng.normal(0, 4, shape)).astype(name))


def make_steps(rng, values):
    """Returns 1 to 7 steps that are valid for the dtype and shape of `values`."""
    steps, name, shape = [], get_dtype_name(values.dtype), values.shape
    for _ in range(rng.integers(1, 8)):
        makers = [make_tile, make_transpose, make_reshape, make_slice, make_reverse]
        if name not in ("string", "complex64", "complex128"):
            makers += [make_clip] * 2 + [make_cast] * (1 if name in ARITHMETIC_FLOATS else 3)
        if name in ARITHMETIC_FLOATS:
            makers += [make_arithmetic] * 6
        steps.append(step := rng.choice(makers)(rng, name, shape))
        if isinstance(step.op, tilecast.Cast):
            name = step.op.dtype
        elif step.is_layout:
            shape = np.shape(step.compute(np.empty(shape, bool)))
    return steps


def get_dtype_name(dtype):
    return "string" if dtype.hasobject else (dtype.names or [dtype.name])[0]


def widen(values):
    """Converts real `values` exactly to a dtype that every NumPy function supports."""
    name = get_dtype_name(values.dtype)
    if name in QUANTISED:
        return values[name].astype(np.int64)
    return values.astype("float64" if name in FLOATS else "uint64" if name[0] == "u" else "int64")


def make_operand_shape(rng, shape):
    suffix = shape[len(shape) - min(len(shape), rng.choice([0, 1, 1, 2, 3, 5])) :]
    operand_shape = tuple(size if size and rng.random() < 0.7 else 1 for size in suffix)
    return operand_shape if math.prod(operand_shape) <= 1 << 16 else ()


def make_arithmetic(rng, name, shape):
    op_class = rng.choice(list(ARITHMETIC_OPS))
    operand_shape = make_operand_shape(rng, shape)
    if rng.random() < 0.1:
        operand = widen(make_random_array(name, operand_shape, rng))
    else:
        operand = np.asarray(rng.normal(0, 4, operand_shape))
    rounded = operand.astype(name)
    is_valid = np.isfinite(rounded) & ((rounded != 0) | (op_class is not tilecast.Divide))
    operand = np.where(is_valid, operand, 3.0)
    return Step(op_class(operand), lambda x: ARITHMETIC_OPS[op_class](x, operand.astype(name)))


def make_clip(rng, name, shape):
    def make_bound(bound_shape):
        bound = widen(make_values(rng, name, bound_shape))
        if name in FLOATS:
            return np.where(np.isfinite(bound), bound, 0)
        return np.clip(bound, -(2**53), 2**53).astype(np.int64)

    middle = make_bound(())
    minimum = np.minimum(make_bound(make_operand_shape(rng, shape)), middle)
    maximum = np.maximum(make_bound(make_operand_shape(rng, shape)), middle)
    minimum, maximum = [(minimum, maximum), (minimum, None), (None, maximum)][rng.integers(3)]
    compute = functools.partial(clip_array, minimum=minimum, maximum=maximum)
    return Step(tilecast.Clip(minimum, maximum), compute)


def clip_array(values, minimum, maximum):
    """Returns `np.clip`, but an element that equals a bound keeps the sign of its zero."""
    wide = widen(values)
    minimum, maximum = (b if b is None else np.asarray(b, wide.dtype) for b in (minimum, maximum))
    clipped = wide if minimum is None else np.where(wide < minimum, minimum, wide)
    clipped = clipped if maximum is None else np.where(clipped > maximum, maximum, clipped)
    assert np.array_equal(clipped, np.clip(wide, minimum, maximum), equal_nan=True)
    return clipped.astype(values.dtype)


def make_cast(rng, name, shape):
    target = str(rng.choice(ARITHMETIC_FLOATS))
    return Step(tilecast.Cast(target, overflow="wrap"), lambda x: widen(x).astype(target))


def make_tile(rng, name, shape):
    multiples = rng.choice([0, 1, 2, 3], len(shape), p=[0.01, 0.59, 0.3, 0.1])
    if math.prod(shape) * math.prod(multiples) > MAX_TILED_SIZE:
        multiples[:] = 1
    return Step(tilecast.Tile(multiples), lambda x: np.tile(x, multiples), is_layout=True)


def make_transpose(rng, name, shape):
    perm = rng.permutation(len(shape))
    return Step(tilecast.Transpose(perm), lambda x: np.transpose(x, perm), is_layout=True)


def make_reshape(rng, name, shape):
    """Splits each dimension in two factors, which it may shuffle, and merges adjacent factors."""
    factors = []
    for size in shape:
        divisor = math.gcd(size, int(rng.integers(1, 60)))
        factors += [divisor, size // divisor]
    if rng.random() < 0.3:
        rng.shuffle(factors)
    boundaries = np.sort(rng.integers(len(factors) + 1, size=rng.integers(5)))
    new_shape = [int(math.prod(group)) for group in np.split(np.array(factors), boundaries)]
    if 0 not in new_shape and rng.random() < 0.5:
        new_shape[rng.integers(len(new_shape))] = -1
    return Step(tilecast.Reshape(new_shape), lambda x: np.reshape(x, new_shape), is_layout=True)


def make_slice(rng, name, shape):
    begins, sizes = [], []
    for dimension in shape:
        begin = int(rng.integers(dimension // 2 + 1)) if rng.random() < 0.5 else 0
        size = int(rng.integers(min(1, dimension), dimension - begin + 1))
        begins.append(begin)
        sizes.append(int(rng.choice([0, -1, size], p=[0.01, 0.49, 0.5])))
    ranges = [slice(b, None if s == -1 else b + s) for b, s in zip(begins, sizes, strict=True)]
    return Step(tilecast.Slice(begins, sizes), lambda x: x[*ranges, ...], is_layout=True)


def make_reverse(rng, name, shape):
    rank = len(shape)
    axes = rng.permutation(rank)[: rng.integers(rank + 1)]
    axes = tuple((axes - rank * rng.integers(2, size=len(axes))).tolist())
    return Step(tilecast.Reverse(axes), lambda x: np.flip(x, axes) if axes else x, is_layout=True)
