"""Sends many tensors on one stream, and replays the unanswered items if the stream fails.

Three threads share a `_ReplayQueue`. A reader thread encodes the caller's iterable, gRPC's thread
sends the items queued since its last message, and the caller's thread consumes the outcomes. A fast
source therefore fills large messages, and an item from a slow source is sent without delay.
"""

import collections
import threading
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from typing import Any, cast

from tilecast import _schemas, _transfer
from tilecast._arrays import TensorLike
from tilecast._connection import Connection
from tilecast._errors import (
    DeadlineExceededError,
    Error,
    IncompleteResultError,
    InvalidArgumentError,
    UnauthenticatedError,
    UnavailableError,
    convert_batch_error,
)
from tilecast._frameworks import get_columns, is_pandas_extension
from tilecast._results import Result, assemble_result, read_chunk
from tilecast._retry import RetryBudget
from tilecast._schemas import Message
from tilecast._tensors import Upload, encode_tensor
from tilecast._wire import encode_field_prefix

# A serialized element of `BatchRequest.items`, or the outcome of an upload or invalid tensor.
_Item = bytes | Result | Error

# A message is sent at this size, so it stays below 4 MiB with its last item. An item has at least
# 8 bytes, so a message never exceeds the server's limit of 65,536 items.
_TARGET_MESSAGE_BYTES = 256 << 10
_READ_AHEAD_BYTES = 4 << 20


def _estimate_bytes(item: _Item) -> int:
    """An outcome is usually the large result of an upload, so at most two are queued."""
    return len(item) if isinstance(item, bytes) else _READ_AHEAD_BYTES // 2


def iterate_tensors(tensors: Iterable[TensorLike]) -> Iterator[TensorLike]:
    """Rejects the iterables that yield characters, bytes, keys or columns instead of tensors."""
    message = f"tensors has type {type(tensors).__name__}; expected an iterable of tensors"
    if isinstance(tensors, str | bytes | bytearray | Mapping) or get_columns(tensors) is not None:
        raise InvalidArgumentError(f"{message}, such as a list")
    if is_pandas_extension(tensors):  # Its iterator can yield NaN for a missing value.
        pairs = zip(tensors, cast(Any, tensors).isna(), strict=True)
        return (None if is_missing else tensor for tensor, is_missing in pairs)
    try:
        return iter(tensors)
    except TypeError as error:
        raise InvalidArgumentError(f"{message} ({error})") from error


class _ReplayQueue:
    """The items that have been read from the source and not yet answered, oldest first."""

    def __init__(self) -> None:
        self._condition = threading.Condition(threading.Lock())
        self._items: collections.deque[_Item] = collections.deque()
        self._queued_bytes = 0
        self._unsent: collections.deque[bytes] = collections.deque()
        self._closed = False
        self._failure: BaseException | None = None

    def put(self, item: _Item) -> bool:
        """Adds `item` and blocks while the queue is full. Returns False if it is closed."""
        with self._condition:
            self._items.append(item)
            self._queued_bytes += _estimate_bytes(item)
            if isinstance(item, bytes):
                self._unsent.append(item)
            self._condition.notify_all()
            if self._queued_bytes >= _READ_AHEAD_BYTES:
                self._condition.wait_for(
                    lambda: self._closed or self._queued_bytes <= _READ_AHEAD_BYTES // 2
                )
            return not self._closed

    def close(self, failure: BaseException | None = None) -> None:
        """Ends the input. `wait_for_oldest` raises `failure` after the last item is popped."""
        with self._condition:
            self._closed, self._failure = True, failure
            self._condition.notify_all()

    def wait_for_oldest(self, timeout: float | None) -> _Item | None:
        """Returns the oldest item, or None if the queue is empty and closed."""
        with self._condition:
            if not self._condition.wait_for(lambda: self._items or self._closed, timeout):
                raise DeadlineExceededError(
                    "the deadline expired while waiting for the next tensor"
                )
            if self._items:
                return self._items[0]
            if self._failure:
                raise self._failure
            return None

    def pop_oldest(self) -> None:
        with self._condition:
            self._queued_bytes -= _estimate_bytes(self._items.popleft())
            if self._queued_bytes <= _READ_AHEAD_BYTES // 2:
                self._condition.notify_all()

    def start_replay(self) -> Iterator[bytes]:
        """Returns the BatchRequests for a new stream, and ends the previous stream's iterator."""
        with self._condition:
            self._unsent = collections.deque(i for i in self._items if isinstance(i, bytes))
            self._condition.notify_all()
            return self._generate_requests(self._unsent)

    def _generate_requests(self, unsent: collections.deque[bytes]) -> Iterator[bytes]:
        while True:
            items, size = [], 0
            with self._condition:
                self._condition.wait_for(
                    lambda: unsent or self._closed or unsent is not self._unsent
                )
                while unsent and size < _TARGET_MESSAGE_BYTES:
                    items.append(unsent.popleft())
                    size += len(items[-1])
            if not items:
                return
            yield b"".join(items)


class Batch:
    def __init__(self, connection: Connection, fields: bytes, budget: RetryBudget) -> None:
        self._connection, self._fields, self._budget = connection, fields, budget
        self._queue = _ReplayQueue()

    def run(self, tensors: Iterator[TensorLike]) -> Generator[Result | Error]:
        threading.Thread(target=self._read_source, args=(tensors,), daemon=True).start()
        try:
            while True:
                try:
                    yield from self._run_attempt()
                    return
                except UnavailableError as error:
                    self._budget.back_off(error)
        finally:
            self._queue.close()

    def _read_source(self, tensors: Iterable[TensorLike]) -> None:
        try:
            for tensor in tensors:
                if not self._queue.put(self._make_item(tensor)):
                    break
        except BaseException as failure:
            self._queue.close(failure)
        else:
            self._queue.close()

    def _make_item(self, value: TensorLike) -> _Item:
        try:
            tensor = encode_tensor(value, len(self._fields))
            if isinstance(tensor, Upload):
                budget = self._budget.make_child()
                return _transfer.transform_tensor(self._connection, tensor, self._fields, budget)
        except UnavailableError, DeadlineExceededError, UnauthenticatedError:
            raise  # These errors are not specific to the item, so they end the batch.
        except Error as error:
            return error
        request = _transfer.serialize_transform_request(tensor, self._fields)
        return encode_field_prefix(_schemas.BatchRequest.ITEMS_FIELD_NUMBER, len(request)) + request

    def _run_attempt(self) -> Iterator[Result | Error]:
        replies = self._connection.stream(
            "TransformBatch", self._queue.start_replay(), self._budget
        )
        with closing(replies):
            results, index = _parse_results(replies), 0
            while (
                item := self._queue.wait_for_oldest(self._budget.get_remaining_seconds())
            ) is not None:
                if isinstance(item, bytes):
                    with self._budget.fork_guard:  # A fork waits for all of the item's chunks.
                        item = _read_outcome(results, index)
                    index += 1
                self._queue.pop_oldest()
                self._budget.reset_retries()
                yield item
            if index > 0:
                with suppress(Error):  # Every item already has its outcome.
                    next(replies, None)  # Reads the status, so that closing does not cancel.


def _parse_results(replies: Iterable[bytes]) -> Iterator[Message]:
    for reply in replies:
        yield from _schemas.BatchResponse.FromString(reply).results


def _read_outcome(results: Iterator[Message], index: int) -> Result | Error:
    """Consumes the BatchResults of the item at `index`."""
    chunks = []
    for result in results:
        if result.index != index:
            break
        if result.HasField("error"):
            error = convert_batch_error(result.error)
            if isinstance(error, UnavailableError):
                raise error
            return error
        chunks.append(read_chunk(result.response))
        if chunks[-1].last:
            return assemble_result(chunks)
    raise IncompleteResultError(f"the batch stream has no complete result for item {index}")
