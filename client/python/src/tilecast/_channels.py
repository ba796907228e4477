"""Configures gRPC channels, and diagnoses their connection failures."""

import functools
import json
import re
from typing import NamedTuple

import grpc

from tilecast._address import is_local, split_address_list
from tilecast._security import Tls

_OPTIONS = {
    # Reads a server stream on the caller's thread, instead of starting a thread for each call.
    "SingleThreadedUnaryStream": 1,
    # A spec's bounds, or one string, can exceed the default of 4 MiB.
    "grpc.max_receive_message_length": -1,
    # gRPC does not retry large calls, so RetryBudget retries all calls. To reach a restarted
    # server, the channel must reconnect quickly and share no backoff state with other channels.
    "grpc.enable_retries": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.min_reconnect_backoff_ms": 5000,  # Despite its name, the connect timeout.
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.use_local_subchannel_pool": 1,
    # Detects an unresponsive server.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
}

# The prefix of round robin's error message when no replica is ready.
NO_REPLICA_PREFIX = "connections to all backends failing"

_DISCONNECTED = "socket closed|connection reset|broken pipe|end of tcp stream"
_PLAINTEXT_CAUSES = {
    "backend unhealthy": "it is draining",
    f"{NO_REPLICA_PREFIX}.*({_DISCONNECTED})": "it disconnected, so it may expect TLS",
}
_TLS_CAUSES = {
    "backend unhealthy": "it is draining",
    "wrong.version.number": "it appears to use plaintext, not TLS",
    "peer name|hostname verification": "its certificate is for another server name",
    "certificate.verify.failed": "its certificate has expired or is not from a trusted CA",
    f"{NO_REPLICA_PREFIX}.*handshake.*({_DISCONNECTED})": (
        "it disconnected, so it may use plaintext, not TLS, or its certificate may have a key "
        "type that grpcio does not support, such as Ed25519 or P-521"
    ),
    f"{NO_REPLICA_PREFIX}.*(alert|{_DISCONNECTED})": (
        "it disconnected, so it may require a trusted client certificate"
    ),
}


def diagnose_failure(message: str, tls: bool) -> str | None:
    """Returns the likely cause of a connection failure, which gRPC reports only as text."""
    causes = _TLS_CAUSES if tls else _PLAINTEXT_CAUSES
    return next(
        (cause for pattern, cause in causes.items() if re.search(pattern, message, re.I)), None
    )


class Channel:
    """Round robin over the addresses that a target resolves to. Connects on first use."""

    def __init__(
        self,
        target: str,
        tls: Tls | None,
        credentials: grpc.ChannelCredentials | None,
        *,
        check_health: bool,
    ) -> None:
        self.checks_health = check_health
        config: dict[str, object] = {"loadBalancingConfig": [{"round_robin": {}}]}
        if check_health:
            config["healthCheckConfig"] = {"serviceName": ""}
        options = _OPTIONS | {"grpc.service_config": json.dumps(config)}
        if is_local(target):
            options["grpc.enable_http_proxy"] = 0  # gRPC would proxy even loopback addresses.
        # By default, gRPC uses the entire address list as the authority.
        if name := (tls and tls.server_name) or next(iter(split_address_list(target)), None):
            options["grpc.default_authority"] = name
        if credentials is None:
            channel = grpc.insecure_channel(target, list(options.items()))
        else:
            channel = grpc.secure_channel(target, credentials, list(options.items()))
        self.unary_unary = functools.cache(channel.unary_unary)
        self.unary_stream = functools.cache(channel.unary_stream)
        self.stream_stream = functools.cache(channel.stream_stream)
        self.is_closed = False
        self._channel = channel

    def close(self) -> None:
        """Cancels the channel's calls."""
        self.is_closed = True
        self._channel.close()


class ChannelPair(NamedTuple):
    """Two channels to one target, with and without client-side health checks."""

    checked: Channel
    unchecked: Channel


@functools.cache
def _keep_grpc_initialized() -> grpc.Channel:
    """Returns an unused channel. Without any, gRPC shuts down, which can overlap with a fork."""
    return grpc.insecure_channel("unix-abstract:tilecast-unused")


def open_channels(
    target: str, tls: Tls | None, credentials: grpc.ChannelCredentials | None
) -> ChannelPair:
    _keep_grpc_initialized()
    return ChannelPair(
        checked=Channel(target, tls, credentials, check_health=True),
        unchecked=Channel(target, tls, credentials, check_health=False),
    )
