"""Converts specs to and from the registry's messages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tilecast import _dtypes, _schemas
from tilecast._arrays import TensorLike
from tilecast._errors import InvalidArgumentError
from tilecast._promotion import Array
from tilecast._schemas import Message
from tilecast._tensors import read_shape, read_values, serialize_tensor


@dataclass(frozen=True, eq=False)
class Spec:
    """The dtype, shape and range that a tensor must have."""

    name: str
    dtype: _dtypes.DTypeLike
    shape: Sequence[int | None] | None
    """None or -1 in a dimension matches any size. None for the whole shape matches any shape."""
    minimum: TensorLike | None = None
    """Inclusive, and broadcast onto the tensor. None leaves that side unbounded."""
    maximum: TensorLike | None = None
    version: int = 0
    """Set by `get_spec`, and ignored by `register_spec`."""


@dataclass(frozen=True)
class SpecSummary:
    """A version of a spec, without its bounds."""

    name: str
    version: int
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None


def make_spec_proto(spec: Any, name: str | None) -> Message:
    """Converts a Spec or a TensorFlow spec to a BoundedTensorSpecProto. `name` renames it."""
    proto = _schemas.copy_foreign_message(spec, _schemas.BoundedTensorSpecProto)
    if proto is None:
        # TensorFlow's spec classes have the same attributes as Spec.
        if not all(hasattr(spec, attribute) for attribute in ("name", "dtype", "shape")):
            raise InvalidArgumentError(
                f"spec has type {type(spec).__name__}; expected a Spec or a TensorFlow spec"
            )
        proto = _schemas.BoundedTensorSpecProto(
            name=spec.name,
            dtype=_dtypes.parse_dtype(spec.dtype),
            shape=_get_shape_fields(spec.shape),
        )
        for side in ("minimum", "maximum"):
            if (bound := getattr(spec, side, None)) is not None:
                getattr(proto, side).ParseFromString(serialize_tensor(bound))
    if name is not None:
        proto.name = name
    return proto


def read_spec(reply: Message) -> Spec:
    spec = reply.spec
    return Spec(
        name=spec.name,
        dtype=_dtypes.get_numpy_dtype(spec.dtype),
        shape=_read_partial_shape(spec.shape),
        minimum=_read_bound(spec.minimum) if spec.HasField("minimum") else None,
        maximum=_read_bound(spec.maximum) if spec.HasField("maximum") else None,
        version=reply.version,
    )


def read_summary(summary: Message) -> SpecSummary:
    dtype, shape = _dtypes.get_numpy_dtype(summary.dtype), _read_partial_shape(summary.shape)
    return SpecSummary(summary.name, summary.version, dtype, shape)


def _get_shape_fields(shape: Any) -> dict[str, Any]:
    if shape is None or getattr(shape, "rank", 0) is None:  # The second is a tf.TensorShape.
        return {"unknown_rank": True}
    return {"dim": [{"size": -1 if size is None else size} for size in shape]}


def _read_partial_shape(shape: Message) -> tuple[int | None, ...] | None:
    if shape.unknown_rank:
        return None
    return tuple(None if size < 0 else size for size in read_shape(shape))


def _read_bound(bound: Message) -> Array:
    return read_values(bound, bound.tensor_content).reshape(read_shape(bound.tensor_shape)).copy()
