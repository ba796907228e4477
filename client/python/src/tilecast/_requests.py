"""Serializes the fields of a request other than its tensor."""

import functools
from collections.abc import Iterable

from tilecast import _schemas
from tilecast._errors import InvalidArgumentError
from tilecast._ops import Op, SpecLike, get_spec_fields


def serialize_transform_fields(
    ops: Iterable[Op],
    spec: SpecLike | None,
    output_spec: SpecLike | None = None,
    validate_only: bool = False,
) -> bytes:
    """Returns a serialized TransformRequest without its tensor."""
    parts = []
    for index, op in enumerate(ops):
        if not isinstance(op, Op):
            raise InvalidArgumentError(
                f"ops[{index}] has type {type(op).__name__}; expected an op such as Tile or Cast"
            )
        parts.append(op.serialized)
    if spec is not None or output_spec is not None or validate_only:
        parts.append(_serialize_checks(spec, output_spec, validate_only))
    return b"".join(parts)


@functools.lru_cache(maxsize=1024)
def serialize_validate_fields(spec: SpecLike) -> bytes:
    """Returns a serialized ValidateRequest without its tensor."""
    return _schemas.serialize(_schemas.ValidateRequest, spec=get_spec_fields(spec))


@functools.lru_cache(maxsize=1024)
def _serialize_checks(
    spec: SpecLike | None, output_spec: SpecLike | None, validate_only: bool
) -> bytes:
    return _schemas.serialize(
        _schemas.TransformRequest,
        input_spec=None if spec is None else get_spec_fields(spec),
        output_spec=None if output_spec is None else get_spec_fields(output_spec),
        validate_only=validate_only,
    )
