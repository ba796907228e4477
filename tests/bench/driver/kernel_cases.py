"""The cases that time kernels alone: one thread, no server."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from . import kernel_peers, native_kernels
from .measure import MIB, Case, Sampler, SamplerFactory, make_checked_sampler
from .processes import Harness
from .workloads import BOUND, Array, Workload

ELEMENTS = 1 << 20
_SAMPLE_SECONDS = 0.002


def _make_memcpy_sampler(workload: Workload, out: Array) -> Sampler:
    """NumPy performs a contiguous copy with the C library's memcpy."""
    return make_checked_sampler(
        partial(np.copyto, out, workload.expected), lambda _: workload.matches_expected(out)
    )


def _make_case(harness: Harness, workload: Workload) -> Case:
    # All contenders share it, and so have the same alignment.
    out = np.empty(workload.result_shape, workload.result_dtype)

    def make_tilecast_sampler() -> Sampler:
        kernel = native_kernels.bind_tile if workload.multiples else native_kernels.bind_cast
        return make_checked_sampler(kernel(workload.input, out), workload.matches_expected)

    def clear_and_make_sampler(factory: Callable[[], Sampler]) -> Sampler:
        out.fill(0)
        return factory()

    contenders: dict[str, SamplerFactory] = {"tilecast": make_tilecast_sampler}
    peers = {"NumPy": kernel_peers.bind_numpy} | (
        kernel_peers.OPTIONAL_PEERS if harness.peers else {}
    )
    if workload.multiples:
        contenders["memcpy"] = partial(_make_memcpy_sampler, workload, out)
        peers["NumPy tile"] = kernel_peers.bind_numpy_tile
    contenders |= {
        name: partial(kernel_peers.make_sampler, p, workload, out) for name, p in peers.items()
    }
    contenders = {
        name: partial(clear_and_make_sampler, factory) for name, factory in contenders.items()
    }
    name = str(workload) if workload.multiples else f"{workload.dtype} to {workload.to}"
    return Case(name, contenders, sample_seconds=_SAMPLE_SECONDS)


def generate_cast_cases(harness: Harness) -> Iterator[Case]:
    """Every pair of different elements. The quantised dtypes share their integers' kernels."""
    for dtype, to in itertools.permutations(native_kernels.ELEMENTS, 2):
        yield _make_case(harness, Workload(dtype, (ELEMENTS,), to))


def generate_unusual_cast_cases(harness: Harness) -> Iterator[Case]:
    """Values that a cast's fast path does not handle."""
    floats = ("float16", "bfloat16", "float32", "float64")
    integers = itertools.product(["int64"], floats[1:])
    for dtype, to in [*itertools.permutations(floats, 2), *integers]:
        yield _make_case(harness, Workload(dtype, (ELEMENTS,), to, unusual=True))


def generate_tile_cases(harness: Harness) -> Iterator[Case]:
    """Results of about 4 MiB."""
    lengths = (1, 2, 3, 5, 16, 33, 384, 4099)
    for dtype, row_length, multiple in itertools.product(("uint8", "float32"), lengths, (2, 21)):
        row_count = 4 * MIB // (np.dtype(dtype).itemsize * row_length * multiple)
        yield _make_case(harness, Workload(dtype, (row_count, row_length), multiples=(1, multiple)))
    yield _make_case(harness, Workload("float32", (1, 384), multiples=(2730, 1)))
    yield _make_case(harness, Workload("float32", (6, 5, 7, 5, 5, 3), multiples=(2,) * 6))


def _make_bounds_case(dtype: str, bound_count: int) -> Case:
    values = Workload(dtype, (ELEMENTS,)).input
    minimum, maximum = np.full(bound_count, values.min(), dtype), np.full(bound_count, BOUND, dtype)
    values[-1] = BOUND + 1

    def check_with_numpy() -> bool:
        if bound_count == 1:
            return bool(values.min() >= minimum[0] and values.max() <= maximum[0])
        return bool((values >= minimum).all() and (values <= maximum).all())

    count_outside = native_kernels.bind_count_outside(values, minimum, maximum)
    contenders: dict[str, SamplerFactory] = {
        "tilecast": partial(make_checked_sampler, count_outside, lambda count: count == 1),
        "NumPy": partial(make_checked_sampler, check_with_numpy, lambda valid: not valid),
    }
    name = f"{dtype}, {'scalar bounds' if bound_count == 1 else 'per-element bounds'}"
    return Case(name, contenders, sample_seconds=_SAMPLE_SECONDS)


def generate_bounds_cases(_: Harness) -> Iterator[Case]:
    for dtype in ("uint8", "int64", "float16", "float32"):
        yield _make_bounds_case(dtype, 1)
        yield _make_bounds_case(dtype, ELEMENTS)
