"""Combines and selects the calls that implement a pipeline."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..measure import measure_call
from ..workloads import Array

type Call = Callable[[], Any]

MAX_CHANNEL_COUNT = 4
"""Up to this length, a loop over the last dimension can be faster than one strided call."""
_TRIAL_SECONDS = 0.003


def chain_calls(calls: Sequence[Call], out: Array) -> Call:
    """Returns a call that makes all `calls` in order, and returns `out`."""

    def call_all() -> Array:
        for call in calls:
            call()
        return out

    return call_all


def select_fastest(calls: Iterable[Call]) -> Call:
    def measure_trial(call: Call) -> float:
        call()  # The first call pays for page faults and lazy initialization.
        return measure_call(call, _TRIAL_SECONDS)

    candidates = list(calls)
    return min(candidates, key=measure_trial) if len(candidates) > 1 else candidates[0]
