"""Formats results as Markdown tables, which also read well in a terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence

from . import targets
from .measure import MIB, Result
from .pipeline_cases import FOLDED_CONTENDER


def format_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(
        f"| {' | '.join(map(str.ljust, line, widths, strict=True))} |\n" for line in lines
    )


def format_quantity(value: float, unit: str = "seconds") -> str:
    if unit == "bytes":
        return f"{value / MIB:.1f} MiB"
    for scale, name in [(1e9, "ns"), (1e6, "µs"), (1e3, "ms")]:
        if value * scale < 999.5:
            return f"{value * scale:.3g} {name}"
    return f"{value:.3g} s"


def format_measurement(result: Result, contender: str) -> str:
    if contender not in result.samples:
        return ""
    median = format_quantity(result.get_median(contender), result.unit)
    return f"{median} ±{result.get_spread(contender):.0%}"


def format_case(result: Result) -> str:
    """Returns a row for each contender."""
    first = next(iter(result.samples))
    rows = [
        [
            name,
            format_measurement(result, name),
            f"{result.get_median(name) / result.get_median(first):.2f}",
        ]
        for name in result.samples
    ]
    return format_table([result.name, "Median", f"Relative to {first}"], rows)


def format_cases(results: list[Result], contenders: Sequence[str] = ()) -> str:
    """Returns a row for each case."""
    names = contenders or list(dict.fromkeys(name for each in results for name in each.samples))
    rows = [[each.name, *(format_measurement(each, name) for name in names)] for each in results]
    return format_table(["Case", *names], rows)


def format_speedups(results: list[Result], max_rows: int | None = None) -> str:
    """Returns a row for each case, sorted by the speedup over the fastest other contender."""
    others = sorted({name for each in results for name in each.samples} - {"tilecast"})
    baselines = (name for name in others if name != FOLDED_CONTENDER)
    names = ["tilecast", *others]
    rows = [
        [
            speedup.result.name,
            targets.format_ratio(speedup.ratio),
            *(format_measurement(speedup.result, name) for name in names),
        ]
        for speedup in targets.compute_speedups(results, "tilecast", *baselines)[:max_rows]
    ]
    text = format_table(["Case", "Speedup", *names], rows) if rows else format_cases(results)
    exclusions = sorted(Counter(reason for each in results for reason in each.exclusions).items())
    reasons = "; ".join(f"{reason} in {count}" for reason, count in exclusions)
    return text + (f"\nOf {len(results)} cases, {reasons}.\n" if reasons else "")


def format_targets(results: list[Result]) -> str:
    rows = [
        [each.path, each.target, "met" if each.met else "MISSED", each.measurement]
        for each in targets.evaluate_targets(results)
    ]
    return format_table(["Path", "Target", "Result", "Measurement"], rows)
