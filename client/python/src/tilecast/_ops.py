"""The ops. Each is immutable, and is serialized once, when it is constructed."""

import functools
import operator
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, SupportsIndex

from tilecast import _dtypes, _schemas
from tilecast._arrays import TensorLike, convert_to_float64
from tilecast._errors import InvalidArgumentError
from tilecast._promotion import Array
from tilecast._reports import SpecRef
from tilecast._wire import encode_field_prefix

Overflow = Literal["refuse", "saturate", "wrap"]
SpecLike = str | SpecRef

_OVERFLOW_NUMBERS = {"refuse": 0, "saturate": 1, "wrap": 2}


class Op:
    """One step of a transform. Two ops are equal if their messages are."""

    serialized: bytes
    """A TransformRequest with only this op. Concatenating these appends the ops."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Op) and self.serialized == other.serialized

    def __hash__(self) -> int:
        return hash(self.serialized)


@dataclass(frozen=True, eq=False, init=False)
class Tile(Op):
    """Repeats a tensor `multiples[i]` times along each dimension i."""

    multiples: tuple[int, ...]

    def __init__(self, multiples: Iterable[SupportsIndex]) -> None:
        _init_integer_op(self, "tile", multiples=multiples)


@dataclass(frozen=True, eq=False)
class Cast(Op):
    """Converts each element to `dtype`."""

    dtype: _dtypes.DTypeLike
    truncate: bool = False
    """Rounds a float toward zero instead of to nearest."""
    overflow: Overflow = "refuse"
    """How to handle a value that `dtype` cannot represent."""

    def __post_init__(self) -> None:
        dtype = _dtypes.parse_dtype(self.dtype)
        vars(self).update(serialized=_serialize_cast(dtype, self.truncate, self.overflow))


@dataclass(frozen=True, eq=False, init=False)
class _Arithmetic(Op):
    _FIELD_NAME: ClassVar[str]

    operand: Array
    """Broadcast onto the tensor from the right, after rounding to the tensor's dtype."""

    def __init__(self, operand: TensorLike) -> None:
        array = _convert_operand(operand, "operand")
        serialized = _serialize_op(**{self._FIELD_NAME: _make_operand_message(array)})
        vars(self).update(operand=array, serialized=serialized)


class Add(_Arithmetic):
    """Computes `x + operand` in the tensor's float dtype."""

    _FIELD_NAME = "add"


class Subtract(_Arithmetic):
    """Computes `x - operand` in the tensor's float dtype."""

    _FIELD_NAME = "subtract"


class Multiply(_Arithmetic):
    """Computes `x * operand` in the tensor's float dtype."""

    _FIELD_NAME = "multiply"


class Divide(_Arithmetic):
    """Computes `x / operand` in the tensor's float dtype."""

    _FIELD_NAME = "divide"


@dataclass(frozen=True, eq=False, init=False)
class Clip(Op):
    """Limits each element to `minimum`, `maximum` or both, or else to the bounds of `spec`."""

    minimum: Array | None
    maximum: Array | None
    spec: SpecLike | None

    def __init__(
        self,
        minimum: TensorLike | None = None,
        maximum: TensorLike | None = None,
        spec: SpecLike | None = None,
    ) -> None:
        minimum = None if minimum is None else _convert_operand(minimum, "minimum")
        maximum = None if maximum is None else _convert_operand(maximum, "maximum")
        fields = {
            "minimum": None if minimum is None else _make_operand_message(minimum),
            "maximum": None if maximum is None else _make_operand_message(maximum),
            "spec": None if spec is None else get_spec_fields(spec),
        }
        serialized = _serialize_op(clip=fields)
        vars(self).update(minimum=minimum, maximum=maximum, spec=spec, serialized=serialized)


@dataclass(frozen=True, eq=False, init=False)
class Transpose(Op):
    """Permutes the dimensions: dimension i of the result is dimension `perm[i]` of the tensor."""

    perm: tuple[int, ...]

    def __init__(self, perm: Iterable[SupportsIndex]) -> None:
        _init_integer_op(self, "transpose", perm=perm)


@dataclass(frozen=True, eq=False, init=False)
class Reshape(Op):
    """Changes the shape and keeps the row-major order. One dimension may be -1, to infer it."""

    shape: tuple[int, ...]

    def __init__(self, shape: Iterable[SupportsIndex]) -> None:
        _init_integer_op(self, "reshape", shape=shape)


@dataclass(frozen=True, eq=False, init=False)
class Slice(Op):
    """Keeps `size[i]` indices of dimension i, from `begin[i]`. A size of -1 reaches the end."""

    begin: tuple[int, ...]
    size: tuple[int, ...]

    def __init__(self, begin: Iterable[SupportsIndex], size: Iterable[SupportsIndex]) -> None:
        _init_integer_op(self, "slice", begin=begin, size=size)


@dataclass(frozen=True, eq=False, init=False)
class Reverse(Op):
    """Reverses the dimensions in `axes`. A negative axis counts from the last dimension."""

    axes: tuple[int, ...]

    def __init__(self, axes: Iterable[SupportsIndex]) -> None:
        _init_integer_op(self, "reverse", axes=axes)


def get_spec_fields(spec: SpecLike) -> dict[str, Any]:
    """Returns the fields of a SpecRef message."""
    if isinstance(spec, str):
        return {"name": spec}
    if not isinstance(spec, SpecRef):
        raise InvalidArgumentError(
            f"spec has type {type(spec).__name__}; expected a registered spec's name or a SpecRef"
        )
    return vars(spec)


def _init_integer_op(op: Op, op_name: str, **arguments: Iterable[SupportsIndex]) -> None:
    """Initializes an op whose fields are all lists of integers."""
    fields = vars(op)
    for name, values in arguments.items():
        try:
            fields[name] = tuple(map(operator.index, values))
        except TypeError:
            message = f"{name} is {reprlib.repr(values)}; expected a list of integers"
            raise InvalidArgumentError(message) from None
    fields["serialized"] = _serialize_integer_op(op_name, **fields)


@functools.lru_cache(maxsize=1024)
def _serialize_integer_op(op_name: str, **fields: tuple[int, ...]) -> bytes:
    return _serialize_op(**{op_name: fields})


@functools.lru_cache(maxsize=256)
def _serialize_cast(dtype: int, truncate: bool, overflow: Overflow) -> bytes:
    if (number := _OVERFLOW_NUMBERS.get(overflow)) is None:
        raise InvalidArgumentError(
            f"overflow is {overflow!r}; expected one of {list(_OVERFLOW_NUMBERS)}"
        )
    return _serialize_op(cast={"dtype": dtype, "truncate": truncate, "overflow": number})


def _serialize_op(**fields: Any) -> bytes:
    try:
        return _schemas.serialize(_schemas.TransformRequest, ops=[fields])
    except (TypeError, ValueError) as error:  # Protobuf's, for a value that its field cannot hold.
        raise InvalidArgumentError(f"{next(iter(fields))}: {error}") from None


def _convert_operand(value: TensorLike, parameter: str) -> Array:
    try:
        array = convert_to_float64(value)
    except InvalidArgumentError as error:
        raise InvalidArgumentError(f"{parameter}: {error}") from None
    array.flags.writeable = False
    return array


def _make_operand_message(array: Array) -> _schemas.Message:
    """Parses the values as a packed field, which is far faster than adding each as a float."""
    prefix = encode_field_prefix(_schemas.Operand.VALUES_FIELD_NUMBER, array.nbytes)
    message = _schemas.Operand.FromString(prefix + array.tobytes())
    message.shape.extend(array.shape)
    return message
