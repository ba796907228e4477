"""The tensors that are timed, and NumPy's results for them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ml_dtypes  # noqa: F401 - Registers the names of the small dtypes with NumPy.
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

STRING = "S24"
BOUND = 7
"""The largest magnitude of any value, small enough for every dtype."""
_PATTERN_LENGTH = 65521  # A prime, so that a misplaced chunk or row changes the result.


def view_bytes(array: Array) -> NDArray[np.uint8]:
    """The bytes of a contiguous array, without a copy."""
    return array.reshape(-1).view(np.uint8)


def get_data_type(dtype: str) -> str:
    """Returns the name of the tensorflow.DataType for a NumPy dtype's name."""
    names = {"float16": "HALF", "float32": "FLOAT", "float64": "DOUBLE", STRING: "STRING"}
    return "DT_" + names.get(dtype, dtype.upper())


def make_shape_proto(shape: Shape) -> dict[str, Any]:
    return {"dim": [{"size": size} for size in shape]}


def get_broadcast_shapes(shape: Shape, multiples: Shape) -> tuple[Shape, Shape]:
    """Returns shapes for the input and the result of a tile, between which it is a broadcast."""
    pairs = list(zip(multiples, shape, strict=True))
    return sum(((1, size) for _, size in pairs), ()), sum(pairs, ())


def _make_pattern(dtype: str, to: str) -> Array:
    random = np.random.default_rng(0)
    if dtype == STRING:
        letters = random.integers(ord("a"), ord("z"), _PATTERN_LENGTH * np.dtype(STRING).itemsize)
        return letters.astype(np.uint8).view(STRING)
    # No subnormals, which are slow on some peers, and few enough digits to round only once.
    values = random.uniform(0.25, BOUND, _PATTERN_LENGTH).astype(np.float16).astype(np.float64)
    values[random.random(_PATTERN_LENGTH) < 0.05] = 0
    if "bool" in (dtype, to):
        values[random.random(_PATTERN_LENGTH) < 0.5] = 0
    elif not any(name.startswith("uint") for name in (dtype, to)):
        values = np.where(random.random(_PATTERN_LENGTH) < 0.5, values, 0 - values)
    return (values * (1 + 1j) if dtype.startswith("complex") else values).astype(dtype)


def _make_unusual_pattern(dtype: str) -> Array:
    """Floats of which some are missing, or integers as large as timestamps."""
    random = np.random.default_rng(0)
    if np.dtype(dtype).kind == "i":
        return random.integers(1 << 40, 1 << 41, _PATTERN_LENGTH, dtype)
    values = _make_pattern(dtype, dtype)
    values[random.random(_PATTERN_LENGTH) < 0.05] = np.nan
    return values


def _cast(values: Array, to: str) -> Array:
    if values.dtype == to:
        return values
    if values.dtype.kind == "c":
        return values.astype(to) if to.startswith("complex") else _cast(values.real, to)
    return values.astype(np.float64).astype(to)


@dataclass(frozen=True)
class Workload:
    """A tensor, a cast if there is a `to`, and then a tile if there are `multiples`."""

    dtype: str
    shape: Shape
    to: str | None = None
    multiples: Shape | None = None
    unusual: bool = False

    def __str__(self) -> str:
        text = f"{'string' if self.dtype == STRING else self.dtype} {format_dims(self.shape)}"
        text += f" to {self.to}" if self.to else ""
        return text + (f" by {format_dims(self.multiples)}" if self.multiples else "")

    @property
    def result_dtype(self) -> str:
        return self.to or self.dtype

    @property
    def result_shape(self) -> Shape:
        multiples = self.multiples or (1,) * len(self.shape)
        return tuple(size * multiple for size, multiple in zip(self.shape, multiples, strict=True))

    @property
    def size(self) -> int:
        """The bytes of the input or the result, whichever is larger."""
        return max(
            math.prod(self.shape) * np.dtype(self.dtype).itemsize,
            math.prod(self.result_shape) * np.dtype(self.result_dtype).itemsize,
        )

    @property
    def _values(self) -> Array:
        if self.unusual:
            return _make_unusual_pattern(self.dtype)
        return _make_pattern(self.dtype, self.result_dtype)

    @cached_property
    def input(self) -> Array:
        return np.resize(self._values, self.shape)

    @cached_property
    def argument(self) -> Array:
        """The input as Python clients take it, which for strings is as objects."""
        return self.input.astype(object) if self.dtype == STRING else self.input

    @cached_property
    def expected(self) -> Array:
        cast = np.resize(_cast(self._values, self.result_dtype), self.shape)
        return np.tile(cast, self.multiples) if self.multiples else cast

    def matches_expected(self, array: Array) -> bool:
        """Whether the dtype, the shape and every bit are as expected."""
        if self.dtype == STRING:
            array = array.astype(STRING)
        same_type = (array.dtype, array.shape) == (self.expected.dtype, self.expected.shape)
        return same_type and np.array_equal(view_bytes(array), view_bytes(self.expected))


def format_dims(shape: Shape) -> str:
    return f"[{','.join(map(str, shape))}]"
