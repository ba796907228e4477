"""Benchmark cases, and the interleaved measurement of their contenders."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatch
from typing import Any, Literal

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

# Measures for about the given number of seconds, and returns one sample. Lower is better.
Sampler = Callable[[float], float]
# Sets up a contender and verifies its result.
SamplerFactory = Callable[[], Sampler]


class WrongResultError(Exception):
    """A result differs from NumPy's. Ends the run."""


class UnsupportedCaseError(Exception):
    """A peer cannot run this case. The report counts these by their message."""


@dataclass(frozen=True)
class Case:
    """One workload. Ratios are relative to its first contender."""

    name: str
    contenders: dict[str, SamplerFactory]
    size: int = 0
    """The bytes of the input or the result, whichever is larger. It selects the targets."""
    sample_seconds: float = 0.05
    unit: Literal["seconds", "bytes"] = "seconds"


@dataclass(frozen=True)
class Result:
    """A case's samples: one for each contender and round."""

    group: str
    name: str
    size: int
    unit: str
    samples: dict[str, list[float]] = field(default_factory=dict)
    exclusions: list[str] = field(default_factory=list)

    def get_median(self, contender: str) -> float:
        return statistics.median(self.samples[contender])

    def get_spread(self, contender: str) -> float:
        """Returns the median absolute deviation, relative to the median."""
        median = self.get_median(contender)
        return statistics.median(abs(each - median) for each in self.samples[contender]) / median

    def find_fastest(self, patterns: tuple[str, ...]) -> str | None:
        """Returns the fastest contender whose name matches one of the shell `patterns`."""
        baselines = [name for name in self.samples if any(fnmatch(name, p) for p in patterns)]
        return min(baselines, key=self.get_median, default=None)


def select_groups(results: list[Result], *groups: str) -> list[Result]:
    return [result for result in results if result.group in groups]


def measure_call(call: Callable[[], Any], seconds: float) -> float:
    """Repeats `call` for about `seconds`, and at least once. Returns its median time."""
    times: list[float] = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or not times:
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def make_checked_sampler(
    call: Callable[[], Any], is_correct: Callable[[Any], bool], item_count: int = 1
) -> Sampler:
    """Verifies one result. The sampler returns the median call time divided by `item_count`."""
    if not is_correct(call()):
        raise WrongResultError
    return lambda seconds: measure_call(call, seconds) / item_count


def measure_case(group: str, case: Case, rounds: int) -> Result:
    """Samples every contender in each round, and rotates their order between rounds."""
    result = Result(group, case.name, case.size, case.unit)
    samplers: list[tuple[str, Sampler]] = []
    for name, factory in case.contenders.items():
        try:
            samplers.append((name, factory()))
            result.samples[name] = []
        except UnsupportedCaseError as reason:
            result.exclusions.append(f"{name} {reason}")
        except Exception as error:
            error.add_note(f"in {case.name}, by {name}")
            raise
    for _ in range(rounds):
        for name, sample in samplers:
            result.samples[name].append(sample(case.sample_seconds))
        samplers = samplers[1:] + samplers[:1]
    return result
