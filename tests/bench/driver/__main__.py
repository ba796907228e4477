"""Times tilecast beside its peers. docs/performance.md describes the groups and the method."""

import argparse
import os
import random
import re
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from . import docs, report, saved_results
from .groups import GROUPS, SECTIONS, SERVER_GROUPS, Settings, measure_group
from .measure import Result
from .processes import Harness


def _parse_arguments() -> argparse.Namespace:
    """Expands `groups` to a list of group names, and adds `is_filtered`."""
    parser = argparse.ArgumentParser("./dev bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    names = "; ".join(f"{name} (= {' '.join(groups)})" for name, groups in SECTIONS.items())
    add("groups", nargs="*", choices=[*SECTIONS, *GROUPS], metavar="GROUP", help=names)
    add("--cases", default="", type=re.compile, metavar="REGEX", help="only cases that match")
    add("--contenders", default="", type=re.compile, metavar="REGEX", help="only those that match")
    add("--rounds", default=7, type=int, help="default 7; at most 3 from 256 MiB up")
    add("--seed", default=random.randrange(10**6), type=int, help="for chains and random")
    add("--no-peers", action="store_true", help="install and start no peer except NumPy")
    add("--write-docs", action="store_true", help="then regenerate docs/performance*")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error(f"--rounds is {options.rounds}; expected 1 or more")
    selected = {group for name in options.groups for group in SECTIONS.get(name, [name])}
    options.groups = [group for group in GROUPS if group in (selected or GROUPS)]
    options.is_filtered = options.cases.pattern or options.contenders.pattern or options.no_peers
    if options.write_docs:
        if options.is_filtered:
            parser.error("--write-docs excludes --cases, --contenders and --no-peers")
        others = [group for group in GROUPS if group not in options.groups]
        if missing := [group for group in others if not saved_results.is_saved(group)]:
            parser.error(f"--write-docs has no earlier results for: {' '.join(missing)}")
    return options


def _run_group(harness: Harness, group: str, settings: Settings) -> list[Result]:
    """Measures `group`, and prints its results."""
    print(f"## {group}\n", flush=True)
    start_time = time.monotonic()
    results = []
    for result in measure_group(harness, group, settings):
        results.append(result)
        if group in SERVER_GROUPS:
            print(report.format_case(result), flush=True)
    if results and group not in SERVER_GROUPS:
        print(report.format_speedups(results))
    print(f"Measured in {time.monotonic() - start_time:.0f} s.\n", flush=True)
    return results


def main() -> None:
    options = _parse_arguments()
    if len(Path("/proc/net/route").read_text().splitlines()) > 1:
        sys.exit("Run this with ./dev bench, which isolates its servers from the network.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers stop too.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

    settings = Settings(
        options.cases, options.contenders, options.rounds, options.seed, not options.no_peers
    )
    print(f"# ./dev bench --rounds {settings.rounds} --seed {settings.seed}\n")
    all_results: list[Result] = []
    with ExitStack() as resources:
        harness = Harness(resources, peers=settings.peers, seed=settings.seed)
        for group in options.groups:
            results = _run_group(harness, group, settings)
            if not options.is_filtered:
                saved_results.save_group(group, settings, results)
            all_results += results
    if not all_results:
        sys.exit("No case matches --cases and --contenders.")
    print(f"## Targets{', with no peer except NumPy' if options.no_peers else ''}\n")
    print(report.format_targets(all_results), end="")
    if options.write_docs:
        docs.write_pages([saved_results.load_group(group) for group in GROUPS])


main()
