"""Generates the figures of docs/performance.md and docs/performance-tables.md, and the plot."""

import os
import platform
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from . import report, targets
from .groups import GROUPS
from .measure import GIB, Result, select_groups
from .pipeline_cases import FOLDED_CONTENDER
from .processes import ROOT
from .saved_results import SavedGroup

_DIRECTORY = ROOT / "docs"
_PEER_PACKAGES = (
    *("numpy", "ml-dtypes", "onnxruntime", "opencv-python-headless", "torch"),
    *("tensorflow-cpu", "tritonclient"),
)
_TRANSFER_GROUPS = ("small", "medium", "shapes", "large", "huge", "random")
_PLOTTED = ["C++", "Python", "textbook", "TensorFlow", "Triton", "bare grpcio", "bare TCP"]


def _format_range(speedups: list[targets.Speedup]) -> str:
    smallest, largest = (targets.format_ratio(speedups[index].ratio) for index in (0, -1))
    return smallest if len(speedups) == 1 else f"{smallest} to {largest}"


def _generate_headline_rows(results: list[Result]) -> Iterator[list[str]]:
    def make_row(name: str, speedups: list[targets.Speedup]) -> list[str]:
        mean = targets.format_ratio(targets.compute_mean_ratio(speedups))
        return [name, str(len(speedups)), mean, _format_range(speedups)]

    for group, name in {
        "vision": "In process: uint8 images to normalized floats, channels first",
        "chains": "In process: random pipelines of 2 to 7 ops",
        "ops": "In process: one arithmetic, clip or layout op",
        "casts": "In process: one cast",
    }.items():
        yield make_row(name, targets.compute_group_speedups(results, group))
    for size_class in targets.SIZE_CLASSES:
        selected = targets.select_size_class(results, size_class)
        for client in ("C++", "Python"):
            speedups = targets.compute_speedups(selected, client, *targets.PEER_SERVERS)
            yield make_row(f"Server, from {client}: {size_class}", speedups)


def _format_headline(results: list[Result]) -> str:
    header = ["Workload", "Cases", "Geometric mean", "Range"]
    folded = _format_range(targets.compute_speedups(results, "tilecast", FOLDED_CONTENDER))
    return (
        f"{report.format_table(header, _generate_headline_rows(results))}\n"
        "OpenCV can also fold an image's arithmetic into one multiply-add, which changes the\n"
        f"result's bits. The table excludes that form; the speedup over it is {folded}.\n"
    )


def _format_missed_targets(results: list[Result]) -> str:
    evaluated = list(targets.evaluate_targets(results))
    rows = [[each.path, each.target, each.measurement] for each in evaluated if not each.met]
    summary = f"{len(evaluated) - len(rows)} of the {len(evaluated)} targets are met.\n"
    table = report.format_table(["Path", "Missed target", "Measurement"], rows)
    return f"{summary}\n{table}" if rows else summary


def _format_commands(groups: list[SavedGroup]) -> str:
    names_by_flags: dict[str, list[str]] = {}
    for group in groups:
        names_by_flags.setdefault(group.flags, []).append(group.name)
    return ", ".join(
        f"`{' '.join(['./dev bench', *(names if len(names) < len(GROUPS) else []), flags])}`"
        for flags, names in names_by_flags.items()
    )


def _format_environment(groups: list[SavedGroup]) -> str:
    info = dict(re.findall(r"(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    cpu = info.get("model name", "CPU")
    if "cpu family" in info:
        cpu += f", family {info['cpu family']} model {info['model']}"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / GIB
    hardware = f"{cpu} ({platform.machine()}), {len(os.sched_getaffinity(0))} cores"
    rows = [
        ["Hardware", f"{hardware}, {memory:.0f} GiB"],
        ["Peers", ", ".join(f"{name} {metadata.version(name)}" for name in _PEER_PACKAGES)],
        ["Command", _format_commands(groups)],
    ]
    return report.format_table(["Property", "Value"], rows)


def _format_other_calls(transfers: list[Result]) -> str:
    cases = [each for each in transfers if "command line" in each.samples]
    names = dict.fromkeys(name for each in cases for name in each.samples if name not in _PLOTTED)
    rows = [[name, *(report.format_measurement(each, name) for each in cases)] for name in names]
    return report.format_table(["Call", *(each.name for each in cases)], rows)


def _format_tables(results: list[Result]) -> str:
    def format_speedups(group: str, max_rows: int | None = None) -> str:
        return report.format_speedups(select_groups(results, group), max_rows)

    def format_cases(group: str) -> str:
        return report.format_cases(select_groups(results, group))

    transfers = select_groups(results, *_TRANSFER_GROUPS)
    plot = "![Time of each server, relative to tilecast's](performance.svg)\n\n"
    sections = {
        "Targets": report.format_targets(results),
        "Vision pipelines": format_speedups("vision"),
        "Single ops": format_speedups("ops"),
        "Random pipelines": format_speedups("chains"),
        "Servers, array to array": plot + report.format_cases(transfers, _PLOTTED),
        "Other calls": _format_other_calls(transfers),
        "Batches": format_cases("batch"),
        "Concurrent clients": format_cases("clients"),
        "Small calls during a bulk transfer": format_cases("latency"),
        "Scaling with size": format_cases("scale"),
        "The twelve casts with the smallest speedup": format_speedups("casts", 12),
        "Casts of NaNs and of large integers": format_speedups("unusual"),
        "Tile kernel": format_speedups("tiles"),
        "Bounds kernel": format_speedups("bounds"),
    }
    return "\n".join(f"## {title}\n\n{text}" for title, text in sections.items())


def _write_plot(results: list[Result], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    cases = [each for each in results if each.group in _TRANSFER_GROUPS and each.group != "random"]
    cases.sort(key=lambda each: -each.size)
    figure = Figure(figsize=(9, 1.2 + 0.36 * len(cases)), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip(_PLOTTED, "oos^vx|", strict=True):
        rows = [row for row, each in enumerate(cases) if name in each.samples]
        times = [cases[row].get_median(name) / cases[row].get_median("C++") for row in rows]
        label = f"tilecast from {name}" if marker == "o" else name
        axes.scatter(times, rows, marker=marker, label=label, zorder=2)
    axes.set_yticks(range(len(cases)), [each.name for each in cases])
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("Time, relative to tilecast from C++ (lower is better)")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tilecast"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def _replace_blocks(path: Path, blocks: dict[str, str]) -> None:
    page = path.read_text()
    for name, text in blocks.items():
        begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->"
        page = f"{page[: page.index(begin)]}{begin}\n{text}\n{page[page.index(end) :]}"
    path.write_text(page)


def write_pages(groups: list[SavedGroup]) -> None:
    """REQUIRES: `groups` has every group."""
    results = [result for group in groups for result in group.results]
    _write_plot(results, _DIRECTORY / "performance.svg")
    _replace_blocks(_DIRECTORY / "performance-tables.md", {"tables": _format_tables(results)})
    summary = {
        "headline": _format_headline(results),
        "environment": _format_environment(groups),
        "missed targets": _format_missed_targets(results),
    }
    _replace_blocks(_DIRECTORY / "performance.md", summary)
