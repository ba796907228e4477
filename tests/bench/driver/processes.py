"""The processes of a run. Each starts when it is first needed, and ends with the run."""

import itertools
import json
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import tilecast

from .measure import KIB
from .workloads import Array, view_bytes

ROOT = Path(__file__).resolve().parents[3]
BIN = ROOT / "build/bin"

# Selects gRPC's older I/O layer, in which the thread that waits for a call also polls for it.
NO_EVENT_ENGINE = {"GRPC_EXPERIMENTS": "-event_engine_client,-event_engine_listener"}

Command = Callable[[int], Sequence[str | Path]]
"""Makes a server's command line for a port."""

_ports = itertools.count(20000)  # All are free in the run's own network namespace.


class Server:
    """A process that listens on loopback."""

    def __init__(self, command: Command, environment: dict[str, str] | None = None) -> None:
        self._port = next(_ports)
        self.address = f"127.0.0.1:{self._port}"
        self._command, self._environment = command(self._port), os.environ | (environment or {})

    def __enter__(self) -> Server:
        with tempfile.TemporaryFile("w+") as log:
            # Ctrl-C must not reach it first, or closing a TensorFlow session would hang.
            self._process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *self._command],
                env=self._environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            deadline = time.monotonic() + 120
            while not self._is_listening():
                if self._process.poll() is not None or time.monotonic() > deadline:
                    self.__exit__()
                    log.seek(0)
                    failure = f"{self._command[0]} ended with {self._process.returncode}"
                    raise RuntimeError(f"{failure} before it listened:\n{log.read()}")
                time.sleep(0.0005)
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.terminate()
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def read_peak_memory(self) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * KIB

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


@contextmanager
def start_tilecast_server() -> Iterator[Server]:
    """Starts tilecast-server with default settings and a new registry on disk."""
    with tempfile.TemporaryDirectory() as directory:
        program = [str(BIN / "tilecast-server"), "--registry", f"{directory}/registry.db"]
        with Server(lambda port: [*program, "--listen", f"127.0.0.1:{port}"]) as server:
            yield server


class Timer:
    """A bench-timer process. timer.cc has the protocol, and bench.proto the fields of a job."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin
        assert process.stdout
        self._jobs, self._replies = process.stdin, process.stdout

    def start(self, job: dict[str, Any] | None) -> None:
        print(json.dumps(job) if job else "", file=self._jobs, flush=True)

    def finish(self) -> float:
        if not (reply := self._replies.readline()):
            raise RuntimeError("bench-timer failed; its message is above")
        return float(reply)

    def run(self, job: dict[str, Any] | None) -> float:
        self.start(job)
        return self.finish()


class Harness:
    """The servers, timers and files that the cases of a run share."""

    def __init__(self, run_resources: ExitStack, *, peers: bool, seed: int) -> None:
        self.run_resources, self.peers, self.seed = run_resources, peers, seed
        self.case_resources = ExitStack()
        self.directory = Path(
            run_resources.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))
        )
        self._servers: dict[str, Server] = {}
        self._timers: dict[str, Timer] = {}

    def release_jobs(self) -> None:
        for timer in self._timers.values():
            timer.run(None)

    @cached_property
    def address(self) -> str:
        """The address of tilecast-server."""
        return self.run_resources.enter_context(start_tilecast_server()).address

    @cached_property
    def client(self) -> tilecast.Client:
        return self.run_resources.enter_context(tilecast.Client(self.address))

    def serve(self, name: str, command: Command, environment: dict[str, str] | None = None) -> str:
        """Returns the address of the server `name`, and starts it if necessary."""
        if name not in self._servers:
            self._servers[name] = self.run_resources.enter_context(Server(command, environment))
        return self._servers[name].address

    def start_baseline(self, kind: str, environment: dict[str, str] | None = None) -> str:
        """Returns the address of a bench-baseline server."""
        program = BIN / "bench-baseline"
        return self.serve(f"{kind} {environment}", lambda p: [program, kind, str(p)], environment)

    def get_timer(self, name: str = "", environment: dict[str, str] | None = None) -> Timer:
        if (key := f"{name} {environment}") not in self._timers:
            pipe, variables = subprocess.PIPE, os.environ | (environment or {})
            process = subprocess.Popen(
                [BIN / "bench-timer"], stdin=pipe, stdout=pipe, text=True, env=variables
            )
            self._timers[key] = Timer(self.run_resources.enter_context(process))
        return self._timers[key]

    def make_path(self, name: str) -> Path:
        """Returns the path for an in-memory file that is deleted after the case."""
        path = self.directory / name
        self.case_resources.callback(path.unlink, missing_ok=True)
        return path

    def write_array(self, array: Array) -> str:
        """Returns a file with the bytes of `array`, which must outlive the case."""
        if not (path := self.make_path(str(id(array)))).exists():
            view_bytes(array).tofile(path)
        return str(path)
