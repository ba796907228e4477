"""Decodes a result from its replies, and verifies that it is complete."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tilecast import _schemas
from tilecast._errors import IncompleteResultError
from tilecast._promotion import Array
from tilecast._schemas import Message
from tilecast._tensors import CONTENT_FIELD, Shape, read_shape, read_values
from tilecast._wire import extract_field

# Below this size, protobuf copies a payload faster than Python can locate it.
_MIN_ZERO_COPY_BYTES = 32 << 10


@dataclass(eq=False, slots=True)
class Result:
    """A complete result, and the versions of the specs that it passed (0 for no spec)."""

    array: Array
    input_spec_version: int
    output_spec_version: int


@dataclass(eq=False, slots=True)
class Chunk:
    """A contiguous range of a result's elements, in row-major order."""

    values: Array
    """One-dimensional."""
    offset: int
    """The flat index of the first element."""
    shape: Shape
    """The shape of the entire result."""
    last: bool
    input_spec_version: int
    output_spec_version: int


def parse_chunk(serialized: bytes) -> Chunk:
    """Reads a serialized TransformResponse. The values are a read-only view."""
    if len(serialized) < _MIN_ZERO_COPY_BYTES:
        return read_chunk(_schemas.TransformResponse.FromString(serialized))
    tensor_field = _schemas.TransformResponse.TENSOR_FIELD_NUMBER
    tensor, other_fields = extract_field(memoryview(serialized), tensor_field)
    content, other_tensor_fields = extract_field(tensor, CONTENT_FIELD)
    reply = _schemas.TransformResponse.FromString(other_fields)
    reply.tensor.MergeFromString(other_tensor_fields)
    return read_chunk(reply, content)


def read_chunk(reply: Message, content: memoryview | None = None) -> Chunk:
    """Reads a TransformResponse, whose `content` may have been extracted from it."""
    tensor = reply.tensor
    return Chunk(
        read_values(tensor, content or tensor.tensor_content),
        reply.offset,
        read_shape(reply.shape),
        reply.last,
        reply.input_spec_version,
        reply.output_spec_version,
    )


def verify_chunks(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Yields `chunks`, and raises IncompleteResultError unless they form exactly one result."""
    received_count, size, is_complete = 0, 0, False
    for chunk in chunks:
        end, size = chunk.offset + len(chunk.values), math.prod(chunk.shape)
        if (
            is_complete
            or chunk.offset != received_count
            or end > size
            or (chunk.last and end < size)
        ):
            raise IncompleteResultError(
                f"after {received_count} of {size} elements, the server sent "
                f"the range [{chunk.offset}, {end})" + (" as the last chunk" if chunk.last else "")
            )
        received_count, is_complete = end, chunk.last
        yield chunk
    if not is_complete:
        raise IncompleteResultError(
            f"the stream ended after {received_count} of {size} elements"
            if received_count
            else "the stream ended without a result"
        )


def assemble_result(chunks: Iterable[Chunk]) -> Result:
    """Copies the chunks into one new array."""
    for chunk in verify_chunks(chunks):
        if chunk.offset == 0:
            array = np.empty(chunk.shape, chunk.values.dtype)
            flat = array.ravel()
        flat[chunk.offset : chunk.offset + len(chunk.values)] = chunk.values
    return Result(array, chunk.input_spec_version, chunk.output_spec_version)
