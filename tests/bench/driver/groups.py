"""The groups of cases, and the measurement of one group."""

import dataclasses
import multiprocessing
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

from . import kernel_cases, pipeline_cases, server_cases
from .measure import MIB, Case, Result, measure_case
from .processes import Harness

type CaseGenerator = Callable[[Harness], Iterator[Case]]

PIPELINE_GROUPS: dict[str, CaseGenerator] = {
    "vision": pipeline_cases.generate_vision_cases,
    "ops": pipeline_cases.generate_op_cases,
    "chains": pipeline_cases.generate_chain_cases,
}
SERVER_GROUPS: dict[str, CaseGenerator] = {
    "small": server_cases.generate_small_cases,
    "medium": server_cases.generate_medium_cases,
    "shapes": server_cases.generate_shape_cases,
    "large": server_cases.generate_large_cases,
    "huge": server_cases.generate_huge_cases,
    "random": server_cases.generate_random_cases,
    "batch": server_cases.generate_batch_cases,
    "clients": server_cases.generate_client_cases,
    "latency": server_cases.generate_latency_cases,
    "scale": server_cases.generate_scale_cases,
    "start": server_cases.generate_startup_cases,
}
KERNEL_GROUPS: dict[str, CaseGenerator] = {
    "casts": kernel_cases.generate_cast_cases,
    "unusual": kernel_cases.generate_unusual_cast_cases,
    "tiles": kernel_cases.generate_tile_cases,
    "bounds": kernel_cases.generate_bounds_cases,
}
SECTIONS = {"pipelines": PIPELINE_GROUPS, "servers": SERVER_GROUPS, "kernels": KERNEL_GROUPS}
GROUPS = PIPELINE_GROUPS | SERVER_GROUPS | KERNEL_GROUPS

_MAX_ROUNDS_OF_LARGE_CASES = 3


@dataclasses.dataclass(frozen=True)
class Settings:
    cases: re.Pattern[str]
    contenders: re.Pattern[str]
    rounds: int
    seed: int
    peers: bool


def _measure_cases(harness: Harness, group: str, settings: Settings) -> Iterator[Result]:
    for case in GROUPS[group](harness):
        selected = {
            name: factory
            for name, factory in case.contenders.items()
            if settings.contenders.search(name)
        }
        if selected and settings.cases.search(case.name):
            rounds = settings.rounds
            if case.size >= 256 * MIB:
                rounds = min(rounds, _MAX_ROUNDS_OF_LARGE_CASES)
            with harness.case_resources:
                result = measure_case(group, dataclasses.replace(case, contenders=selected), rounds)
            harness.release_jobs()
            yield result


def _measure_with_new_harness(group: str, settings: Settings) -> list[Result]:
    with ExitStack() as resources:
        harness = Harness(resources, peers=settings.peers, seed=settings.seed)
        return list(_measure_cases(harness, group, settings))


def measure_group(harness: Harness, group: str, settings: Settings) -> Iterator[Result]:
    if group not in PIPELINE_GROUPS:
        yield from _measure_cases(harness, group, settings)
        return
    # bench-engine.so and bench-kernels.so register the same protobuf schemas, so they cannot share
    # a process.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield from pool.submit(_measure_with_new_harness, group, settings).result()
