"""Pipelines in NumPy, with ml_dtypes for bfloat16."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..pipeline_ops import Clip, Pipeline, Tile
from ..pipeline_steps import Step, lower_to_steps
from ..workloads import Array
from .calls import MAX_CHANNEL_COUNT, Call, chain_calls, select_fastest


def _generate_step_calls(step: Step) -> Iterator[Call]:
    source, target = step.source, step.target
    if step.op is None:
        yield partial(np.copyto, target, source, "unsafe")
        if source.shape[-1] == target.shape[-1] <= MAX_CHANNEL_COUNT:
            channels = [(target[..., i], source[..., i]) for i in range(target.shape[-1])]
            yield chain_calls([partial(np.copyto, *each, "unsafe") for each in channels], target)
        return
    yield partial(step.op.apply, source, target)
    if isinstance(step.op, Clip):
        yield partial(source.clip, step.op.minimum, step.op.maximum, target)


def generate_calls(pipeline: Pipeline, out: Array) -> Iterator[Call]:
    steps = lower_to_steps(pipeline, out)
    yield chain_calls([select_fastest(_generate_step_calls(step)) for step in steps], out)
    # numpy.tile allocates its result, but on short rows it is faster than a broadcast.
    if any(isinstance(op, Tile) for op in pipeline.ops):
        yield lambda: np.ascontiguousarray(pipeline.compute_stages()[-1])
