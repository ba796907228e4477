"""Encodes tensors as one TensorProto or as chunks, and decodes TensorProtos into arrays."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from tilecast import _dtypes, _schemas
from tilecast._arrays import TensorLike, convert_to_array
from tilecast._errors import IncompleteResultError, InvalidArgumentError
from tilecast._promotion import Array
from tilecast._schemas import Message
from tilecast._wire import encode_field_prefix

Shape = tuple[int, ...]

# A serialized message as a prefix and a payload, so that the payload is copied only once.
SplitMessage = tuple[bytes, Any]

CONTENT_FIELD: int = _schemas.TensorProto.TENSOR_CONTENT_FIELD_NUMBER

# A larger tensor is uploaded in chunks. Every server accepts a message of 4 MiB.
_MAX_INLINE_BYTES = 3 << 20
_MAX_REQUEST_BYTES = 7 << 19  # Large operands reduce the space for the tensor.
_MIN_UPLOAD_BYTES = 64 << 10
_CHUNK_BYTES = 1 << 20
_MAX_STRING_OVERHEAD_BYTES = 6  # The tag and the length.


@dataclass(frozen=True)
class Upload:
    """A tensor that is too large for one message."""

    header: bytes
    """A TensorProto without values."""
    encode_chunks: Callable[[], Iterator[SplitMessage]]
    """Yields 1-D TensorProtos in row-major order. Each payload is valid until the next is read."""


Tensor = SplitMessage | Upload


def encode_tensor(value: TensorLike, other_field_bytes: int = 0) -> Tensor:
    """Returns one TensorProto, or an upload if the tensor is too large to share a request."""
    available_bytes = max(_MAX_REQUEST_BYTES - other_field_bytes, _MIN_UPLOAD_BYTES)
    return _encode_with_limit(value, min(_MAX_INLINE_BYTES, available_bytes))


def _encode_with_limit(value: TensorLike, max_bytes: float) -> Tensor:
    if (proto := _schemas.copy_foreign_message(value, _schemas.TensorProto)) is not None:
        needs_array = proto.ByteSize() > max_bytes or proto.dtype == _dtypes.BOOL
        value = _read_dense_proto(proto) if needs_array else None
        if value is None:
            return b"", proto.SerializeToString()  # The server validates it.

    array = convert_to_array(value)
    dtype = _dtypes.get_dtype_number(array.dtype)
    if dtype != _dtypes.STRING:
        if array.nbytes <= max_bytes:
            return _encode_numbers(dtype, array)
        return Upload(
            _serialize_header(dtype, array.shape), lambda: _encode_number_chunks(dtype, array)
        )

    strings = [_encode_utf8(each) for each in array.ravel().tolist()]
    if sum(map(len, strings)) + _MAX_STRING_OVERHEAD_BYTES * len(strings) <= max_bytes:
        return _encode_strings(strings, array.shape)
    return Upload(_serialize_header(dtype, array.shape), lambda: _encode_string_chunks(strings))


def serialize_tensor(value: TensorLike) -> bytes:
    """Returns one serialized TensorProto of any size."""
    return b"".join(cast(SplitMessage, _encode_with_limit(value, math.inf)))


def _read_dense_proto(proto: Message) -> Array | None:
    """Returns a TensorProto's values, if they are encoded as `make_tensor_proto` encodes arrays."""
    shape, content = read_shape(proto.tensor_shape), proto.tensor_content
    if min(shape, default=0) <= 0 or proto.tensor_shape.unknown_rank:
        return None
    if proto.dtype == _dtypes.STRING:
        is_dense = not content and len(proto.string_val) == math.prod(shape)
    else:
        is_dense = len(content) == math.prod(shape) * _dtypes.get_numpy_dtype(proto.dtype).itemsize
    return read_values(proto, content).reshape(shape) if is_dense else None


def _encode_numbers(dtype: int, array: Array) -> SplitMessage:
    values = np.asarray(array, _dtypes.get_numpy_dtype(dtype), order="C")
    content = values.ravel().view(np.uint8)
    if dtype == _dtypes.BOOL and content.max(initial=0) > 1:
        content = np.minimum(content, 1)  # NumPy reads any nonzero byte as True; the server only 1.
    return _serialize_content_header(dtype, values.shape, values.nbytes), content


def _encode_number_chunks(dtype: int, array: Array) -> Iterator[SplitMessage]:
    # Strided values are gathered in one buffer. Contiguous ones are not copied.
    size = _CHUNK_BYTES // array.itemsize
    chunks: Any = np.nditer(array, ["external_loop", "buffered"], order="C", buffersize=size)
    return (_encode_numbers(dtype, chunk) for chunk in chunks)


def _encode_strings(strings: list[bytes], shape: Shape) -> SplitMessage:
    values = _schemas.serialize(_schemas.TensorProto, string_val=strings)
    return _serialize_header(_dtypes.STRING, shape), values


def _encode_string_chunks(strings: list[bytes]) -> Iterator[SplitMessage]:
    chunk: list[bytes] = []
    size = 0
    for string in strings:
        if chunk and size + len(string) > _CHUNK_BYTES:
            yield _encode_strings(chunk, (len(chunk),))
            chunk, size = [], 0
        chunk.append(string)
        size += len(string) + _MAX_STRING_OVERHEAD_BYTES
    yield _encode_strings(chunk, (len(chunk),))


def _encode_utf8(element: str | bytes) -> bytes:
    if isinstance(element, bytes):
        return element
    try:
        return element.encode()
    except UnicodeEncodeError as error:
        raise InvalidArgumentError(f"a string cannot be encoded as UTF-8: {error}") from None


def _serialize_header(dtype: int, shape: Shape) -> bytes:
    dims = [{"size": size} for size in shape]
    return _schemas.serialize(_schemas.TensorProto, dtype=dtype, tensor_shape={"dim": dims})


@functools.lru_cache(maxsize=1024)
def _serialize_content_header(dtype: int, shape: Shape, size: int) -> bytes:
    return _serialize_header(dtype, shape) + encode_field_prefix(CONTENT_FIELD, size)


def embed_tensor(number: int, tensor: SplitMessage, other_fields: bytes = b"") -> bytes:
    """Returns the serialized `other_fields`, followed by `tensor` as the field `number`."""
    prefix, payload = tensor
    return b"".join(
        (other_fields, encode_field_prefix(number, len(prefix) + len(payload)), prefix, payload)
    )


def read_shape(shape: Message) -> Shape:
    return tuple([dim.size for dim in shape.dim])


def read_values(tensor: Message, content: bytes | memoryview) -> Array:
    """Returns the flat values of a reply's tensor. Numbers are a view of `content`."""
    if tensor.dtype == _dtypes.STRING:
        return np.fromiter(tensor.string_val, dtype=object, count=len(tensor.string_val))
    dtype = _dtypes.get_numpy_dtype(tensor.dtype)
    if len(content) % dtype.itemsize:
        raise IncompleteResultError(
            f"tensor_content has {len(content)} bytes; expected a multiple of {dtype.itemsize}"
        )
    return np.frombuffer(content, dtype)
