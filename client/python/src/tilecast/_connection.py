"""Makes gRPC calls with serialized requests and replies."""

import functools
import threading
import time
from collections.abc import Generator, Iterator
from typing import Any

import grpc

from tilecast import _schemas
from tilecast._channels import (
    NO_REPLICA_PREFIX,
    Channel,
    ChannelPair,
    diagnose_failure,
    open_channels,
)
from tilecast._errors import Error, InvalidArgumentError, UnavailableError, convert_rpc_error
from tilecast._fork import ForkGuard, InterruptedByForkError, register_channel_owner
from tilecast._retry import RetryBudget
from tilecast._security import BearerToken, Tls, load_tls_credentials

_UNCHECKED_SECONDS = 2.0  # Longer than any backoff between retries.
_CLOSED_CHANNEL_CODES = (grpc.StatusCode.CANCELLED, grpc.StatusCode.UNAVAILABLE)
_RESET_CODES = (grpc.StatusCode.INTERNAL, grpc.StatusCode.RESOURCE_EXHAUSTED)

_METHOD_PATHS = {
    method.name: f"/{service}/{method.name}"
    for service in ("tilecast.v1.TensorService", "tilecast.v1.SpecService")
    for method in _schemas.pool.FindServiceByName(service).methods
}


def _raise_malloc_trim_threshold() -> None:
    """Stops glibc from returning each call's buffers to the kernel, only to fault them in again.

    That can more than double the time of a call of a few MiB. glibc keeps up to twice the size of
    the largest block that the process has freed, so one untouched block is enough.
    """
    bytes(16 << 20)


_raise_malloc_trim_threshold()


class Connection:
    """Calls methods by their names in the schemas. Thread-safe and fork-safe.

    Calls go to the replicas that report SERVING. If none does, health checks are bypassed briefly:
    a server still accepts calls during its drain delay, and a proxy can have other backends.
    """

    def __init__(self, address: str, tls: Tls | None, token: BearerToken | None) -> None:
        self._address, self._uses_tls = address, tls is not None
        self._token = token
        credentials = None if tls is None else load_tls_credentials(tls)
        self._open_channels = functools.partial(open_channels, address, tls, credentials)
        self._channels: ChannelPair | None = None  # Opened on demand, and closed by a fork.
        self._channels_lock = threading.RLock()  # A signal handler can call `close`.
        self._unchecked_until = 0.0
        self._closed = False
        register_channel_owner(self)

    def call(self, method: str, request: bytes, budget: RetryBudget) -> bytes:
        """Makes a call that has one reply."""
        with budget.fork_guard:
            channel = self._select_channel()
            send: Any = channel.unary_unary(_METHOD_PATHS[method])
            try:
                reply: bytes = send(request, budget.get_remaining_seconds(), self._get_headers())
            except grpc.RpcError as failure:
                if not self._fall_back_if_unhealthy(channel, failure):
                    raise self._convert_error(channel, failure) from None
                return self.call(method, request, budget)  # Nothing was sent, so it is not a retry.
        return reply

    def stream(
        self, method: str, requests: bytes | Iterator[bytes], budget: RetryBudget
    ) -> Generator[bytes]:
        """Makes a call that has many replies. Closing the generator cancels the call.

        If `requests` is bytes, the call starts no thread, but grpcio leaks it unless every reply
        is read. For a call that may be abandoned, pass an iterator, even of one request.
        """
        call = None
        try:
            with budget.fork_guard:
                channel = self._select_channel()
                is_unary = isinstance(requests, bytes)
                bind = channel.unary_stream if is_unary else channel.stream_stream
                send: Any = bind(_METHOD_PATHS[method])
                call = send(requests, budget.get_remaining_seconds(), self._get_headers())
                reply = next(call, None)
            while reply is not None:
                yield reply
                with budget.fork_guard:
                    reply = next(call, None)
        except grpc.RpcError as failure:
            self._fall_back_if_unhealthy(channel, failure)
            raise self._convert_error(channel, failure) from None
        finally:
            if call is not None:
                call.cancel()

    def close(self) -> None:
        self._closed = True
        with ForkGuard():
            self.close_channels()

    def close_channels(self) -> None:
        with self._channels_lock:
            channels, self._channels = self._channels, None
        for channel in channels or ():
            channel.close()

    def _get_headers(self) -> list[tuple[str, str]] | None:
        if self._token is None:
            return None
        return [("authorization", f"Bearer {self._token.get_current()}")]

    def _select_channel(self) -> Channel:
        with self._channels_lock:
            if self._closed:
                raise InvalidArgumentError("the client is closed")
            channels = self._channels = self._channels or self._open_channels()
        return channels.unchecked if time.monotonic() < self._unchecked_until else channels.checked

    def _fall_back_if_unhealthy(self, channel: Channel, failure: grpc.RpcError) -> bool:
        """Switches to the unchecked channel, if `failure` reports that no replica is healthy."""
        if not channel.checks_health or not (failure.details() or "").startswith(NO_REPLICA_PREFIX):
            return False
        self._unchecked_until = time.monotonic() + _UNCHECKED_SECONDS
        return True

    def _convert_error(self, channel: Channel, failure: grpc.RpcError) -> Error:
        error = convert_rpc_error(failure)
        if channel.is_closed and not self._closed and error.code in _CLOSED_CHANNEL_CODES:
            return InterruptedByForkError("a fork of this process interrupted the call")
        # gRPC cancels the calls that reach a server just as it shuts down.
        if error.code is grpc.StatusCode.CANCELLED and not self._closed:
            error = UnavailableError("it cancelled the call, and may be shutting down")
        # A proxy resets the streams of a failed replica, and gRPC resets those over its quota.
        elif error.code in _RESET_CODES and "RST_STREAM" in str(error):
            error = UnavailableError(str(error))
        if not isinstance(error, UnavailableError):
            return error
        cause = diagnose_failure(str(error), self._uses_tls)
        detail = f"{cause} ({error})" if cause else error
        return UnavailableError(f"the server at {self._address} is unavailable: {detail}")
