"""Sends one tensor with Transform or TransformUpload, depending on its size."""

import dataclasses
import itertools
from collections.abc import Generator, Iterator

from tilecast import _schemas
from tilecast._connection import Connection
from tilecast._errors import IncompleteResultError, UnavailableError
from tilecast._fork import InterruptedByForkError
from tilecast._results import Chunk, Result, assemble_result, parse_chunk, verify_chunks
from tilecast._retry import RetryBudget
from tilecast._schemas import Message
from tilecast._tensors import SplitMessage, Tensor, Upload, embed_tensor
from tilecast._wire import encode_field_prefix


def serialize_transform_request(tensor: SplitMessage, fields: bytes) -> bytes:
    """Returns a TransformRequest with `tensor` and the serialized `fields`."""
    return embed_tensor(_schemas.TransformRequest.TENSOR_FIELD_NUMBER, tensor, fields)


def serialize_upload_requests(tensor: Upload, fields: bytes) -> Iterator[bytes]:
    request = serialize_transform_request((tensor.header, b""), fields)
    yield encode_field_prefix(_schemas.UploadRequest.HEADER_FIELD_NUMBER, len(request)) + request
    for chunk in tensor.encode_chunks():
        yield embed_tensor(_schemas.UploadRequest.CHUNK_FIELD_NUMBER, chunk)


def _start_call(
    connection: Connection, tensor: Tensor, fields: bytes, budget: RetryBudget
) -> Iterator[bytes]:
    """Returns the serialized TransformResponses of one attempt."""
    if isinstance(tensor, Upload):
        return connection.stream(
            "TransformUpload", serialize_upload_requests(tensor, fields), budget
        )
    return connection.stream("Transform", serialize_transform_request(tensor, fields), budget)


def transform_tensor(
    connection: Connection, tensor: Tensor, fields: bytes, budget: RetryBudget
) -> Result:
    return budget.run(
        lambda: assemble_result(map(parse_chunk, _start_call(connection, tensor, fields, budget)))
    )


def stream_chunks(
    connection: Connection, tensor: Tensor, fields: bytes, budget: RetryBudget
) -> Generator[Chunk]:
    """Retries only until the first reply. After a fork, repeats the call and skips the prefix."""
    request = b"" if isinstance(tensor, Upload) else serialize_transform_request(tensor, fields)
    offset, versions, is_complete = 0, None, False

    def is_delivered(chunk: Chunk) -> bool:
        return chunk.offset + len(chunk.values) <= offset and not chunk.last

    def start_attempt() -> Iterator[Chunk]:
        """Reads up to the first new chunk, so that a fork waits until the call has progressed."""
        if request:  # As an iterator, since the caller can abandon the call.
            replies: Iterator[bytes] = connection.stream("Transform", iter([request]), budget)
        else:
            replies = _start_call(connection, tensor, fields, budget)
        chunks = itertools.dropwhile(is_delivered, verify_chunks(map(parse_chunk, replies)))
        return itertools.chain(list(itertools.islice(chunks, 1)), chunks)

    while True:
        try:
            for chunk in budget.run(start_attempt):
                chunk_versions = chunk.input_spec_version, chunk.output_spec_version
                if versions not in (None, chunk_versions):
                    raise UnavailableError("a fork interrupted the call, and its spec has changed")
                versions, values = chunk_versions, chunk.values[offset - chunk.offset :]
                if len(values) or chunk.last:
                    yield dataclasses.replace(chunk, values=values.copy(), offset=offset)
                    offset += len(values)
                is_complete = chunk.last
            return
        except InterruptedByForkError:
            if is_complete:
                return
            if _clips_to_latest_spec(fields):
                raise


def _clips_to_latest_spec(fields: bytes) -> bool:
    """Replies omit that spec's version, so a repeated call could silently use other bounds."""
    ops = _schemas.TransformRequest.FromString(fields).ops
    return any(op.clip.HasField("spec") and not op.clip.spec.version for op in ops)


def check_tensor(
    connection: Connection, tensor: Tensor, fields: bytes, budget: RetryBudget
) -> Message:
    """Returns the single TransformResponse to a request whose `fields` set `validate_only`."""
    match budget.run(lambda: list(_start_call(connection, tensor, fields, budget))):
        case [serialized] if (reply := _schemas.TransformResponse.FromString(serialized)).last:
            return reply
    raise IncompleteResultError("the stream ended without a validation result")
