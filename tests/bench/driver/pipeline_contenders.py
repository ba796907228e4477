"""tilecast's engine and its peers as the contenders of a pipeline."""

import importlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from types import ModuleType

import numpy as np

from . import native_engine
from .measure import Sampler, UnsupportedCaseError, WrongResultError, make_checked_sampler
from .pipeline_ops import Pipeline
from .pipeline_peers.calls import Call, chain_calls, select_fastest
from .pipeline_rewrites import list_equivalent_pipelines
from .workloads import Array, view_bytes

PEER_MODULES = {
    "NumPy": "numpy_peer",
    "ONNX Runtime": "onnx_peer",
    "OpenCV": "opencv_peer",
    "PyTorch": "pytorch_peer",
}
# Relative to the largest element. Peers may round differently, for example by keeping float16
# intermediates in float32.
_PEER_TOLERANCE = 0.01


def import_peer(name: str) -> ModuleType:
    return importlib.import_module(f".pipeline_peers.{PEER_MODULES[name]}", __package__)


class PipelineContenders:
    """Builds the samplers of one pipeline. They share one output array, and so its alignment."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    @cached_property
    def _expected(self) -> Array:
        return np.ascontiguousarray(self.pipeline.compute_stages()[-1])

    @cached_property
    def out(self) -> Array:
        return np.zeros_like(self._expected)

    def build_tilecast(self) -> Sampler:
        """Requires NumPy's shape and bits."""
        expected = view_bytes(self._expected)
        np.invert(expected, out=view_bytes(self.out))
        call = native_engine.bind_transform(self.pipeline, self.out)
        return make_checked_sampler(call, lambda _: np.array_equal(view_bytes(self.out), expected))

    def build_fastest(self, generate_calls: Callable[[], Iterable[Call]]) -> Sampler:
        """Verifies each of a peer's implementations, and samples the fastest."""
        calls = list(generate_calls())
        if not calls:
            raise UnsupportedCaseError("cannot express the pipeline")
        for call in calls:
            self._verify_approximately(call)
        return make_checked_sampler(select_fastest(calls), lambda _: True)

    def generate_peer_calls(self, name: str, *, per_image: bool = False) -> Iterator[Call]:
        """With `per_image`, also tries one index of dimension 0 at a time, which stays in cache."""
        generate_calls = import_peer(name).generate_calls
        for pipeline in list_equivalent_pipelines(self.pipeline):
            yield from generate_calls(pipeline, self.out)
            if per_image and len(self.out) > 1:
                pairs = zip(pipeline.input[:, None], self.out[:, None], strict=True)
                calls = [next(generate_calls(Pipeline(x, pipeline.ops), y)) for x, y in pairs]
                yield chain_calls(calls, self.out)

    def _verify_approximately(self, call: Call) -> None:
        self.out.fill(0)
        expected = self._expected.ravel()
        actual = view_bytes(call()).view(expected.dtype)
        if np.array_equal(view_bytes(actual), view_bytes(expected)):
            return
        actual, expected = actual.astype(np.float32), expected.astype(np.float32)
        if not np.abs(actual - expected).max() <= _PEER_TOLERANCE * np.abs(expected).max():
            raise WrongResultError
