"""The speed targets, and whether a run met them. A target with no case in the run is omitted."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from . import kernel_peers
from .measure import KIB, MIB, Result, select_groups
from .pipeline_contenders import PEER_MODULES

PEER_SERVERS = ("TensorFlow*", "Triton")
# For each: the range of Result.size, and the required speedup over the fastest peer server.
SIZE_CLASSES = {
    "64 MiB and up": (range(64 * MIB, 1 << 62), 4),
    "0.5 to 4 MiB": (range(MIB // 2, 5 * MIB), 2),  # Up to 5 MiB, to include a 640 by 640 image.
    "1 KiB": (range(KIB, KIB + 1), 2),
}
_MIN_NOISE = 0.05


@dataclass(frozen=True)
class TargetResult:
    path: str
    target: str
    measurement: str
    met: bool


@dataclass(frozen=True)
class Speedup:
    """The ratio of the fastest baseline's time to one contender's."""

    result: Result
    contender: str
    baseline: str

    def __str__(self) -> str:
        return f"{format_ratio(self.ratio)} {self.baseline} on {self.result.name}"

    @property
    def ratio(self) -> float:
        return self.result.get_median(self.baseline) / self.result.get_median(self.contender)

    @property
    def noise(self) -> float:
        return max(_MIN_NOISE, sum(map(self.result.get_spread, [self.contender, self.baseline])))


def format_ratio(ratio: float) -> str:
    """Rounds down, so that a missed target is never shown as reached."""
    return f"{ratio * 100 // 1 / 100:.2f}x"


def compute_speedups(results: list[Result], contender: str, *baselines: str) -> list[Speedup]:
    """Returns the smallest speedup first. `baselines` are shell patterns."""
    speedups = []
    for result in results:
        if contender in result.samples and (baseline := result.find_fastest(baselines)):
            speedups.append(Speedup(result, contender, baseline))
    return sorted(speedups, key=lambda speedup: speedup.ratio)


def compute_group_speedups(results: list[Result], group: str) -> list[Speedup]:
    """Returns tilecast's speedups over the fastest peer, for a group that has no server."""
    peers = *kernel_peers.NAMES, *PEER_MODULES
    return compute_speedups(select_groups(results, group), "tilecast", *peers)


def compute_mean_ratio(speedups: list[Speedup]) -> float:
    return statistics.geometric_mean(speedup.ratio for speedup in speedups)


def select_size_class(results: list[Result], name: str) -> list[Result]:
    return [result for result in results if result.size in SIZE_CLASSES[name][0]]


def _evaluate_minimum(
    path: str, target: str, minimum: float, speedups: list[Speedup]
) -> Iterator[TargetResult]:
    if speedups:
        worst = min(speedups, key=lambda speedup: speedup.ratio)
        pass_count = sum(speedup.ratio >= minimum for speedup in speedups)
        measurement = f"{pass_count} of {len(speedups)} pass; worst {worst}"
        yield TargetResult(path, target, measurement, worst.ratio >= minimum)


def _evaluate_mean(path: str, minimum: float, speedups: list[Speedup]) -> Iterator[TargetResult]:
    if speedups:
        mean = compute_mean_ratio(speedups)
        target = f"Geometric mean {minimum}x the fastest peer"
        yield TargetResult(path, target, format_ratio(mean), mean >= minimum)


def _evaluate_none_behind(path: str, speedups: list[Speedup]) -> Iterator[TargetResult]:
    if speedups:
        behind = [speedup for speedup in speedups if speedup.ratio < 1 - speedup.noise]
        measurement = f"{len(behind)} of {len(speedups)} behind; worst {(behind or speedups)[0]}"
        yield TargetResult(path, "None behind a peer beyond noise", measurement, not behind)


def _evaluate_in_process(results: list[Result]) -> Iterator[TargetResult]:
    vision, ops, chains, casts = (
        compute_group_speedups(results, group) for group in ("vision", "ops", "chains", "casts")
    )
    yield from _evaluate_minimum("Vision pipelines", "4x the fastest peer", 4, vision)
    yield from _evaluate_none_behind("Single ops", ops)
    yield from _evaluate_mean("Random pipelines", 3, chains)
    yield from _evaluate_none_behind("Cast kernels", casts)
    yield from _evaluate_mean("Cast kernels", 2, casts)
    tiles = compute_speedups(results, "tilecast", "memcpy")
    yield from _evaluate_minimum("Tile kernel", "80% of memcpy", 0.8, tiles)


def _evaluate_transfers(results: list[Result]) -> Iterator[TargetResult]:
    for path, (_, required_ratio) in SIZE_CLASSES.items():
        for client in ("C++", "Python"):
            speedups = compute_speedups(select_size_class(results, path), client, *PEER_SERVERS)
            target = f"{client}: {required_ratio}x the fastest peer server"
            yield from _evaluate_minimum(path, target, required_ratio, speedups)

    for path, contender, baseline, minimum, target in [
        ("64 MiB and up", "C++, reused", "bare TCP", 0.8, "80% of bare TCP"),
        ("0.5 to 4 MiB", "C++", "textbook", 1, "never behind the textbook server"),
        ("1 KiB", "C++", "empty call*", 1 / 1.15, "within 15% of the fastest empty call"),
        ("1 KiB", "C++", "bare empty call*", 1 / 1.15, "within 15% of the fastest bare empty call"),
    ]:
        speedups = compute_speedups(select_size_class(results, path), contender, baseline)
        yield from _evaluate_minimum(path, f"{contender}: {target}", minimum, speedups)

    large_tile = [result for result in results if "by [65536,1]" in result.name]
    for suffix in ("", ", reused"):
        speedups = compute_speedups(large_tile, "C++" + suffix, "textbook" + suffix)
        target = f"C++{suffix}: 5x the textbook server"
        yield from _evaluate_minimum("Tile 4 KiB to 256 MiB", target, 5, speedups)

    speedups = [
        speedup
        for client in ("C++", "C++, reused", "Python")
        for speedup in compute_speedups(results, f"{client}, spec", client)
    ]
    yield from _evaluate_minimum("A cast with a spec", "At most 10% more time", 1 / 1.1, speedups)


def _evaluate_absolute_times(results: list[Result]) -> Iterator[TargetResult]:
    for result in select_groups(results, "batch"):
        for client, minimum in (("C++", 1_000_000), ("C++, unstacked", 500_000)):
            if (contender := f"{client}, spec") in result.samples:
                rate = int(1 / result.get_median(contender))
                target = f"{client}: {minimum:,} checked casts per second"
                yield TargetResult("Batches", target, f"{rate:,} per second", rate >= minimum)
    for result in select_groups(results, "start"):
        seconds = result.get_median("tilecast")
        measurement = f"{seconds * 1000:.0f} ms"
        yield TargetResult("Start to first reply", "Under 100 ms", measurement, seconds < 0.1)


def evaluate_targets(results: list[Result]) -> Iterator[TargetResult]:
    yield from _evaluate_in_process(results)
    yield from _evaluate_transfers(results)
    yield from _evaluate_absolute_times(results)
