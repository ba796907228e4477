"""The cases that go through a server."""

import math
import random
import time
from collections.abc import Iterator
from functools import partial

import tilecast

from . import peer_servers
from .contenders import SamplerBuilder
from .measure import GIB, KIB, MIB, Case, Sampler, SamplerFactory, WrongResultError
from .processes import NO_EVENT_ENGINE, Harness, start_tilecast_server
from .workloads import STRING, Workload


def _make_cast_workload(size: int) -> Workload:
    return Workload("float32", (size // 4,), "float16")


def _make_tile_workload(size: int) -> Workload:
    return Workload("float32", (1, KIB), multiples=(size // (4 * KIB), 1))


def _make_case(harness: Harness, workload: Workload, *, all_methods: bool = False) -> Case:
    plain, spec = SamplerBuilder(harness, workload), SamplerBuilder(harness, workload, spec=True)
    contenders: dict[str, SamplerFactory] = {
        "C++": partial(plain.build_cpp, "FRESH"),
        "Python": plain.build_python,
    }
    contenders["bare grpcio"] = plain.build_bare_grpcio
    if workload.dtype != STRING:
        contenders["C++, reused"] = partial(plain.build_cpp, "REUSED")
        contenders["textbook"] = partial(plain.build_cpp, "TEXTBOOK_FRESH", "textbook")
        contenders["textbook, reused"] = partial(plain.build_cpp, "TEXTBOOK_REUSED", "textbook")
        contenders["bare TCP"] = partial(plain.build_cpp, "TCP", "tcp")
    if workload.to:
        contenders["C++, reused, spec"] = partial(spec.build_cpp, "REUSED")
        contenders["Python, spec"] = spec.build_python
    if all_methods:
        contenders["C++ DryRun, spec"] = partial(spec.build_cpp, "DRY_RUN")
        contenders["C++ Validate"] = partial(spec.build_cpp, "VALIDATE")
        contenders["C++ stub"] = partial(plain.build_cpp, "STUB")
        contenders["C++ stub, typed fields"] = partial(plain.build_cpp, "STUB", typed=True)
        contenders["Python chunks, reused"] = plain.build_python_chunks
        contenders["Python check, spec"] = spec.build_python_check
        contenders["Python validate"] = spec.build_python_validate
        contenders["command line"] = plain.build_command_line
        contenders["command line, spec"] = spec.build_command_line
    if workload.size <= KIB:
        for api in ("textbook", "callback", "queue"):
            name = f"empty call, {'sync' if api == 'textbook' else api}"
            contenders[name] = partial(plain.build_cpp, "EMPTY", api)
            contenders[f"bare {name}"] = partial(plain.build_cpp, "EMPTY", api, NO_EVENT_ENGINE)
    if harness.peers:
        tensorflow = partial(peer_servers.make_tensorflow_sampler, harness, workload)
        contenders["TensorFlow"] = partial(tensorflow, precompiled=True)
        if workload.size < GIB:
            contenders["TensorFlow, make_callable"] = tensorflow
        contenders["Triton"] = partial(peer_servers.make_triton_sampler, harness, workload)
    return Case(str(workload), dict(sorted(contenders.items(), key=_get_sort_key)), workload.size)


def _get_sort_key(contender: tuple[str, SamplerFactory]) -> tuple[bool, str]:
    return not contender[0].startswith(("C++", "Python", "command")), contender[0]


def generate_small_cases(harness: Harness) -> Iterator[Case]:
    yield _make_case(harness, _make_cast_workload(KIB), all_methods=True)


def generate_medium_cases(harness: Harness) -> Iterator[Case]:
    yield _make_case(harness, _make_cast_workload(600 * KIB))
    yield _make_case(harness, Workload("uint8", (32, 84, 84, 4), "float32"))
    yield _make_case(harness, _make_cast_workload(4 * MIB))
    yield _make_case(harness, Workload("float32", (3, 640, 640), "float16"), all_methods=True)
    yield _make_case(harness, Workload("float32", (3, 640, 640), "bfloat16"))


def generate_shape_cases(harness: Harness) -> Iterator[Case]:
    yield _make_case(harness, Workload("float32", (1, 384), multiples=(10000, 1)))
    for row in (1, 2, 3):
        yield _make_case(harness, Workload("float32", (16384, row), multiples=(1, 21)))
    yield _make_case(harness, Workload("float32", (6, 5, 7, 5, 5, 3), multiples=(2,) * 6))
    yield _make_case(harness, Workload(STRING, (5000,), multiples=(8,)))


def generate_large_cases(harness: Harness) -> Iterator[Case]:
    yield _make_case(harness, _make_cast_workload(64 * MIB), all_methods=True)
    yield _make_case(harness, _make_tile_workload(256 * MIB))


def generate_huge_cases(harness: Harness) -> Iterator[Case]:
    """Each contender holds several GiB during the case, so only some are included."""
    case = _make_case(harness, _make_cast_workload(GIB))
    included = ("C++", "C++, reused", "Python", "bare TCP", "TensorFlow")
    yield Case(case.name, {n: e for n, e in case.contenders.items() if n in included}, case.size)


def _generate_workload(generator: random.Random, minimum: int, maximum: int) -> Workload:
    """Returns a random workload whose size in bytes is in the given range."""
    dtypes = ["uint8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"]
    while True:
        dtype, to = generator.sample(dtypes, 2)
        rank = generator.randint(1, 5)
        shape = tuple(
            round(2 ** generator.uniform(0, math.log2(maximum) / rank)) for _ in range(rank)
        )
        multiples = tuple(generator.choice([1, 1, 2, 3, 5, 12]) for _ in range(rank))
        ops = generator.choice([(to, None), (None, multiples), (to, multiples)])
        workload = Workload(dtype, shape, *ops)
        if minimum <= workload.size <= maximum and (workload.to or workload.result_shape != shape):
            return workload


def generate_random_cases(harness: Harness) -> Iterator[Case]:
    generator = random.Random(harness.seed)
    size_ranges = [(2 * KIB, MIB // 2)] * 2 + [(MIB // 2, 4 * MIB)] * 3
    for size_range in [*size_ranges, (5 * MIB, 64 * MIB), (64 * MIB, 128 * MIB)]:
        yield _make_case(harness, _generate_workload(generator, *size_range))


def generate_batch_cases(harness: Harness) -> Iterator[Case]:
    contenders: dict[str, SamplerFactory] = {}
    for suffix, spec in [(", spec", True), ("", False)]:
        cpp = SamplerBuilder(harness, Workload("float32", (100_000, 64), "float16"), spec)
        python = SamplerBuilder(harness, Workload("float32", (5000, 64), "float16"), spec)
        contenders["C++" + suffix] = partial(cpp.build_cpp, "BATCH")
        contenders["C++, unstacked" + suffix] = partial(cpp.build_cpp, "UNSTACKED_BATCH")
        contenders["Python" + suffix] = python.build_python_batch
    yield Case("float32 [64] to float16, time per item", contenders)


def generate_client_cases(harness: Harness) -> Iterator[Case]:
    for size in (KIB, 600 * KIB):
        workload = _make_cast_workload(size)
        for count in (1, 8, 64):
            cpp = partial(
                SamplerBuilder(harness, workload).build_cpp, client_count=count, quantile=0
            )
            contenders: dict[str, SamplerFactory] = {
                "C++": partial(cpp, "FRESH"),
                "textbook": partial(cpp, "TEXTBOOK_FRESH", "textbook"),
            }
            yield Case(
                f"{workload}, {count} concurrent, time per call", contenders, sample_seconds=0.2
            )


def _make_contended_sampler(harness: Harness, factory: SamplerFactory, bulk: Workload) -> Sampler:
    """Samples while another process repeats a large call."""
    sample, timer = factory(), harness.get_timer("bulk")
    job = SamplerBuilder(harness, bulk).make_job("REUSED", harness.address)
    timer.run(job)

    def sample_under_load(seconds: float) -> float:
        timer.start(job | {"seconds": seconds + 0.04})
        time.sleep(0.02)
        measurement = sample(seconds)
        timer.finish()
        return measurement

    return sample_under_load


def generate_latency_cases(harness: Harness) -> Iterator[Case]:
    workload = _make_cast_workload(KIB)
    for name, quantile in [("median", 0.5), ("p99", 0.99)]:
        alone = partial(SamplerBuilder(harness, workload).build_cpp, "FRESH", quantile=quantile)
        contenders: dict[str, SamplerFactory] = {
            "alone": alone,
            "beside 64 MiB casts": partial(
                _make_contended_sampler, harness, alone, _make_cast_workload(64 * MIB)
            ),
            "beside 256 MiB tiles": partial(
                _make_contended_sampler, harness, alone, _make_tile_workload(256 * MIB)
            ),
        }
        yield Case(f"{workload}, {name}", contenders, sample_seconds=0.4 if name == "p99" else 0.1)


def _make_memory_sampler(harness: Harness, workload: Workload) -> Sampler:
    def sample(_: float) -> float:
        with start_tilecast_server() as server:
            harness.get_timer().run(
                SamplerBuilder(harness, workload).make_job("REUSED", server.address)
            )
            harness.get_timer().run(None)
            return server.read_peak_memory()

    return sample


def generate_scale_cases(harness: Harness) -> Iterator[Case]:
    for op, make_workload in [("cast", _make_cast_workload), ("tile", _make_tile_workload)]:
        workloads = {f"{size} MiB": make_workload(size * MIB) for size in (32, 320)}
        times = {
            name: partial(SamplerBuilder(harness, w).build_cpp, "REUSED")
            for name, w in workloads.items()
        }
        yield Case(f"{op}, time", dict(times))
        peaks = {
            name: partial(_make_memory_sampler, harness, workload)
            for name, workload in workloads.items()
        }
        yield Case(f"{op}, a new server's peak memory", dict(peaks), unit="bytes")


def _measure_startup(_: float) -> float:
    workload = _make_cast_workload(KIB)
    tensor = workload.input
    start_time = time.perf_counter()
    with start_tilecast_server() as server, tilecast.Client(server.address) as client:
        result = client.cast(tensor, workload.to)
        seconds = time.perf_counter() - start_time
    if not workload.matches_expected(result):
        raise WrongResultError
    return seconds


def generate_startup_cases(_: Harness) -> Iterator[Case]:
    yield Case("start to first reply", {"tilecast": lambda: _measure_startup})
