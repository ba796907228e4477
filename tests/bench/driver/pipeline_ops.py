"""The ops of a benchmarked pipeline, each with its NumPy definition and its Op message."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .workloads import Array, Shape, format_dims, get_data_type

type Message = dict[str, Any]
type ArithmeticName = Literal["add", "subtract", "multiply", "divide"]
ARITHMETIC_NAMES: tuple[ArithmeticName, ...] = ("add", "subtract", "multiply", "divide")


def _make_operand_message(operand: Array) -> Message:
    return {"values": operand.astype(np.float64).ravel().tolist(), "shape": operand.shape}


def _format_operand(operand: Array) -> str:
    return format_dims(operand.shape) if operand.ndim else ""


@dataclass(frozen=True)
class Cast:
    dtype: str

    def __str__(self) -> str:
        return f"cast {self.dtype}"

    def apply(self, array: Array) -> Array:
        return array.astype(self.dtype)

    def to_message(self) -> Message:
        return {"cast": {"dtype": get_data_type(self.dtype)}}


@dataclass(frozen=True, eq=False)
class Arithmetic:
    name: ArithmeticName
    operand: Array
    """Has the tensor's dtype."""

    def __str__(self) -> str:
        return f"{self.name} {_format_operand(self.operand)}".rstrip()

    def apply(self, array: Array, out: Array | None = None) -> Array:
        result: Array = getattr(np, self.name)(array, self.operand, out=out)
        return result

    def to_message(self) -> Message:
        return {self.name: _make_operand_message(self.operand)}


@dataclass(frozen=True, eq=False)
class Clip:
    """Both bounds have the tensor's dtype, and the same shape."""

    minimum: Array
    maximum: Array

    def __str__(self) -> str:
        return f"clip {_format_operand(self.minimum)}".rstrip()

    def apply(self, array: Array, out: Array | None = None) -> Array:
        result: Array = np.maximum(array, self.minimum, out=out)
        np.minimum(result, self.maximum, out=result)
        return result

    def to_message(self) -> Message:
        bounds = {"minimum": self.minimum, "maximum": self.maximum}
        return {"clip": {name: _make_operand_message(bound) for name, bound in bounds.items()}}


@dataclass(frozen=True)
class Transpose:
    perm: Shape

    def __str__(self) -> str:
        return f"transpose {format_dims(self.perm)}"

    def apply(self, array: Array) -> Array:
        return array.transpose(self.perm)

    def to_message(self) -> Message:
        return {"transpose": {"perm": self.perm}}


@dataclass(frozen=True)
class Reshape:
    shape: Shape

    def __str__(self) -> str:
        return f"reshape {format_dims(self.shape)}"

    def apply(self, array: Array) -> Array:
        return array.reshape(self.shape)

    def to_message(self) -> Message:
        return {"reshape": {"shape": self.shape}}


@dataclass(frozen=True)
class Slice:
    begin: Shape
    size: Shape

    def __str__(self) -> str:
        return f"slice {format_dims(self.size)}"

    @property
    def ranges(self) -> tuple[slice, ...]:
        pairs = zip(self.begin, self.size, strict=True)
        return tuple(slice(begin, begin + size) for begin, size in pairs)

    def apply(self, array: Array) -> Array:
        return array[self.ranges]

    def to_message(self) -> Message:
        return {"slice": {"begin": self.begin, "size": self.size}}


@dataclass(frozen=True)
class Reverse:
    axes: Shape
    """Each is 0 or more."""

    def __str__(self) -> str:
        return f"reverse {format_dims(self.axes)}"

    def apply(self, array: Array) -> Array:
        return np.flip(array, self.axes)

    def to_message(self) -> Message:
        return {"reverse": {"axes": self.axes}}


@dataclass(frozen=True)
class Tile:
    multiples: Shape

    def __str__(self) -> str:
        return f"tile {format_dims(self.multiples)}"

    def apply(self, array: Array) -> Array:
        return np.tile(array, self.multiples)

    def to_message(self) -> Message:
        return {"tile": {"multiples": self.multiples}}


type ElementwiseOp = Cast | Arithmetic | Clip
type Op = ElementwiseOp | Transpose | Reshape | Slice | Reverse | Tile


@dataclass(frozen=True, eq=False)
class Pipeline:
    """A contiguous input and the ops to apply to it. No contender modifies the input."""

    input: Array
    ops: tuple[Op, ...]

    def __str__(self) -> str:
        return (
            f"{self.input.dtype} {format_dims(self.input.shape)}: {', '.join(map(str, self.ops))}"
        )

    def compute_stages(self) -> list[Array]:
        """Returns the input, followed by NumPy's result of each op."""
        stages = [self.input]
        for op in self.ops:
            stages.append(op.apply(stages[-1]))
        return stages
