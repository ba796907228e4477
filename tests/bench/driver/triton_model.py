"""Runs in Triton's Python backend, the only one that its PyPI package has.

It uses tilecast's kernels, so that the benchmark measures the server and not NumPy's casts.
"""

import functools
import json
from collections.abc import Callable
from typing import Any

import numpy as np
import triton_python_backend_utils as triton

from . import native_kernels
from .workloads import STRING, Array, Workload, view_bytes


@functools.cache
def _make_transform(parameters: str) -> Callable[[Array], Array]:
    workload = Workload(*json.loads(json.loads(parameters)["workload"]))
    if workload.dtype == STRING:
        return lambda strings: np.tile(
            strings.reshape(workload.shape), workload.multiples or 1
        ).ravel()
    dtype, result_dtype, result_shape = workload.dtype, workload.result_dtype, workload.result_shape

    def transform(content: Array) -> Array:
        array = content.view(dtype).reshape(workload.shape)
        if workload.to:
            array = native_kernels.bind_cast(array, np.empty(workload.shape, result_dtype))()
        if workload.multiples:
            array = native_kernels.bind_tile(array, np.empty(result_shape, result_dtype))()
        return view_bytes(array)

    return transform


class TritonPythonModel:
    def execute(self, requests: list[Any]) -> list[Any]:
        results = [
            _make_transform(each.parameters())(each.inputs()[0].as_numpy()) for each in requests
        ]
        return [triton.InferenceResponse([triton.Tensor("y", result)]) for result in results]
