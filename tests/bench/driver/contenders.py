"""tilecast from Python, C++ and the command line, and the baselines that are written in C++."""

import subprocess
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

import tilecast
from tilecast._connection import Connection
from tilecast._requests import serialize_transform_fields
from tilecast._retry import RetryBudget
from tilecast._tensors import Upload, encode_tensor
from tilecast._transfer import serialize_transform_request, serialize_upload_requests

from .measure import Sampler, make_checked_sampler
from .processes import BIN, Harness
from .workloads import BOUND, Array, Workload, get_data_type, make_shape_proto

_MAX_PER_ELEMENT_BOUNDS = 1024


@dataclass(frozen=True)
class SamplerBuilder:
    """Builds the samplers of one workload. With `spec`, tilecast also checks the input's bounds."""

    harness: Harness
    workload: Workload
    spec: bool = False

    def build_python(self) -> Sampler:
        call = self._bind(self.harness.client.transform, self.workload.argument)
        return make_checked_sampler(
            call, lambda result: self.workload.matches_expected(result.array)
        )

    def build_python_chunks(self) -> Sampler:
        """Copies the chunks to the same array each time."""
        chunks = self._bind(self.harness.client.chunks, self.workload.argument)
        result = np.zeros(self.workload.result_shape, self.workload.result_dtype)
        flat = result.reshape(-1)

        def call() -> Array:
            for chunk in chunks():
                flat[chunk.offset : chunk.offset + len(chunk.values)] = chunk.values
            return result

        return make_checked_sampler(call, self.workload.matches_expected)

    def build_python_batch(self) -> Sampler:
        """Sends each row as an item."""
        batch = self._bind(self.harness.client.batch, list(self.workload.input))

        def is_correct(results: Iterable[tilecast.Result]) -> bool:
            return self.workload.matches_expected(np.stack([result.array for result in results]))

        return make_checked_sampler(
            lambda: list(batch()), is_correct, item_count=self.workload.shape[0]
        )

    def build_python_check(self) -> Sampler:
        call = self._bind(self.harness.client.check, self.workload.argument)
        return make_checked_sampler(call, lambda shape: shape == self.workload.result_shape)

    def build_python_validate(self) -> Sampler:
        client, tensor, spec = self.harness.client, self.workload.argument, self._register_spec()
        return make_checked_sampler(lambda: client.validate(tensor, spec), bool)

    def build_bare_grpcio(self) -> Sampler:
        """Sends the Python client's messages, serialized in advance, and parses no reply."""
        connection = self.harness.case_resources.enter_context(
            closing(Connection(self.harness.address, None, None))
        )
        tensor, fields = (
            encode_tensor(self.workload.argument),
            serialize_transform_fields(self._make_ops(), None),
        )
        uploads = (
            list(serialize_upload_requests(tensor, fields)) if isinstance(tensor, Upload) else []
        )
        whole = b"" if isinstance(tensor, Upload) else serialize_transform_request(tensor, fields)

        def call() -> int:
            method = "TransformUpload" if uploads else "Transform"
            return sum(
                map(len, connection.stream(method, whole or iter(uploads), RetryBudget(None, 0)))
            )

        return make_checked_sampler(call, lambda size: size > self.workload.expected.nbytes)

    def build_command_line(self) -> Sampler:
        """Starts a process for each call, from one .npy file in memory to another."""
        source, target = self.harness.make_path("input.npy"), self.harness.make_path("result.npy")
        np.save(source, self.workload.input)
        command = [BIN / "tilecast", "--server", self.harness.address, "transform", source]
        command += ["-o", target]
        if self.workload.to:
            command += ["--cast", self.workload.to]
        if self.workload.multiples:
            command += ["--tile", ",".join(map(str, self.workload.multiples))]
        if self.spec:
            command += ["--spec", self._register_spec()]
        return make_checked_sampler(
            lambda: subprocess.run(list(map(str, command)), check=True),
            lambda _: self.workload.matches_expected(np.load(target, mmap_mode="r")),
        )

    def build_cpp(
        self,
        call_kind: str,
        baseline: str | None = None,
        environment: dict[str, str] | None = None,
        **fields: Any,
    ) -> Sampler:
        """Calls tilecast, or a kind of bench-baseline, from bench-timer."""
        address = (
            self.harness.start_baseline(baseline, environment) if baseline else self.harness.address
        )
        job, timer = (
            self.make_job(call_kind, address, **fields),
            self.harness.get_timer("", environment),
        )
        timer.run(job)
        item_count = self.workload.shape[0] if call_kind.endswith("BATCH") else 1
        return lambda seconds: timer.run(job | {"seconds": seconds}) / item_count

    def make_job(
        self,
        call_kind: str,
        address: str,
        client_count: int = 1,
        quantile: float = 0.5,
        typed: bool = False,
    ) -> dict[str, Any]:
        """Returns a Job of bench.proto."""
        workload = self.workload
        ops: list[dict[str, Any]] = (
            [{"cast": {"dtype": get_data_type(workload.to)}}] if workload.to else []
        )
        ops += [{"tile": {"multiples": workload.multiples}}] if workload.multiples else []
        request = {
            "tensor": {
                "dtype": get_data_type(workload.dtype),
                "tensor_shape": make_shape_proto(workload.shape),
            },
            "ops": ops,
            "input_spec": {"name": self._register_spec()} if self.spec else None,
            "encoding": "ENCODING_TYPED" if typed else None,
        }
        return {
            "call_kind": call_kind,
            "address": address,
            "request": request,
            "input_file": self.harness.write_array(workload.input),
            "expected_file": self.harness.write_array(workload.expected),
            "expected_shape": make_shape_proto(workload.result_shape),
            "client_count": client_count,
            "quantile": quantile,
        }

    def _make_ops(self) -> tuple[tilecast.Op, ...]:
        cast = [tilecast.Cast(self.workload.to)] if self.workload.to else []
        tile = [tilecast.Tile(self.workload.multiples)] if self.workload.multiples else []
        return (*cast, *tile)

    def _bind(self, method: Callable[..., Any], tensor: Any) -> Callable[[], Any]:
        ops, spec = self._make_ops(), self._register_spec() if self.spec else None
        return lambda: method(tensor, *ops, spec=spec)

    def _register_spec(self) -> str:
        """Registers per-element bounds for a row, or scalar bounds if the rows are long."""
        row, dtype = self.workload.shape[-1], self.workload.dtype
        margin = np.arange(row if row <= _MAX_PER_ELEMENT_BOUNDS else 1) % 50
        minimum = 0 * margin if dtype.startswith("uint") else -BOUND - margin
        spec = tilecast.Spec(
            str(self.workload), dtype, None, minimum.astype(dtype), (BOUND + margin).astype(dtype)
        )
        return self.harness.client.register_spec(spec).name
