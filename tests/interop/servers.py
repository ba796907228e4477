"""Starts real servers, and a proxy that injects faults."""

import contextlib
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

ROOT = Path(__file__).resolve().parents[2]


class Server:
    """A tilecast-server subprocess, with an empty registry."""

    def __init__(self, *flags, listen="127.0.0.1:0"):
        self._temp_directory = tempfile.TemporaryDirectory()
        log = Path(self._temp_directory.name, "log")
        program = ROOT / "build/bin/tilecast-server"
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [program, "--listen", listen, "--registry", ":memory:", *flags],
                stderr=output,
                env={},  # Excludes the developer's TILECAST_ variables.
            )
        deadline = time.monotonic() + 30
        while not (match := re.search(r"listening on (\S+)\s", log.read_text())):
            if self._process.poll() is not None or time.monotonic() > deadline:
                output = log.read_text()
                self.kill()
                raise RuntimeError(f"the server did not start:\n{output}")
            time.sleep(0.01)
        self.address = match[1]

    def drain(self):
        """Sends SIGTERM without waiting for the exit."""
        self._process.terminate()

    def stop(self):
        self.drain()
        assert self._process.wait(30) == 0

    def kill(self):
        self._process.kill()
        self._process.wait()
        self._temp_directory.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()


class FaultProxy(grpc.GenericRpcHandler):
    """Forwards calls to a real server, and its replies through `intercept(replies, context)`."""

    def __init__(self, target):
        self.intercept = lambda replies, context: replies
        self.called_methods = []
        self.health_target = target
        self._channel = grpc.insecure_channel(target)
        self._server = grpc.server(ThreadPoolExecutor(8), handlers=[self])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def service(self, details):
        def forward(requests, context):
            self.called_methods.append(details.method.rpartition("/")[2])
            replies = self._channel.stream_stream(details.method)(requests)
            context.add_callback(replies.cancel)
            yield from self.intercept(replies, context)

        is_health = details.method.startswith("/grpc.health.")
        return grpc.stream_stream_rpc_method_handler(self._forward_health if is_health else forward)

    def _forward_health(self, requests, context):
        """Reports the health of `health_target`, like a load balancer with several backends."""
        with grpc.insecure_channel(self.health_target) as channel:
            replies = channel.stream_stream("/grpc.health.v1.Health/Watch")(requests)
            context.add_callback(replies.cancel)
            with contextlib.suppress(grpc.RpcError):
                yield from replies

    def fail_calls(
        self,
        call_count,
        reply_count=0,
        code=grpc.StatusCode.UNAVAILABLE,
        message="injected failure",
    ):
        """Ends each of the first `call_count` calls with `code`, after `reply_count` replies."""

        def intercept(replies, context):
            should_fail = len(self.called_methods) <= call_count
            for index, reply in enumerate(replies):
                if should_fail and index == reply_count:
                    context.abort(code, message)
                yield reply

        self.intercept = intercept

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._server.stop(grace=None).wait()
        self._channel.close()
