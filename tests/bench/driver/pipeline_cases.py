"""The cases that time whole pipelines in process: one thread, no server."""

import itertools
import random
from collections.abc import Iterator
from functools import partial

import numpy as np

from .measure import Case, SamplerFactory
from .pipeline_contenders import PEER_MODULES, PipelineContenders, import_peer
from .pipeline_ops import (
    ARITHMETIC_NAMES,
    Arithmetic,
    Cast,
    Op,
    Pipeline,
    Reshape,
    Reverse,
    Slice,
    Transpose,
)
from .pipeline_peers.calls import Call
from .processes import Harness
from .random_pipelines import generate_pipeline, make_arithmetic, make_clip, make_values
from .workloads import Shape, format_dims

FOLDED_CONTENDER = "OpenCV, folded"

_SAMPLE_SECONDS = 0.02
_RANDOM_CASE_COUNT = 40
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)

# Each has about a million elements.
_VECTOR, _MATRIX, _RANK_3 = (1 << 20,), (1000, 1000), (64, 128, 128)
_CHANNELS_LAST, _CHANNELS_FIRST = (8, 224, 224, 3), (8, 3, 224, 224)
_RANK_4, _RANK_5 = (8, 128, 16, 64), (12, 17, 20, 15, 18)
_FLOAT_DTYPES = ("float16", "bfloat16", "float32", "float64")
_TRANSPOSES = [
    (_MATRIX, (1, 0)),
    (_RANK_3, (0, 2, 1)),
    (_RANK_3, (2, 1, 0)),
    (_CHANNELS_LAST, (0, 3, 1, 2)),
    (_CHANNELS_FIRST, (0, 2, 3, 1)),
    (_RANK_4, (0, 2, 1, 3)),
    (_RANK_5, (3, 0, 4, 2, 1)),
]
_OTHER_LAYOUT_OPS: list[tuple[Shape, Op]] = [
    (_CHANNELS_LAST, Reshape((8, 150528))),
    (_MATRIX, Slice((100, 0), (800, 1000))),
    (_CHANNELS_LAST, Slice((0, 12, 12, 0), (8, 200, 200, 3))),
    (_CHANNELS_LAST, Slice((0, 0, 0, 1), (8, 224, 224, 1))),
    (_RANK_5, Slice((1, 1, 1, 1, 1), (10, 15, 18, 13, 16))),
    (_VECTOR, Reverse((0,))),
    (_MATRIX, Reverse((0,))),
    (_CHANNELS_LAST, Reverse((2,))),
    (_CHANNELS_LAST, Reverse((3,))),
    (_RANK_5, Reverse((1, 4))),
]


def _make_case(
    harness: Harness, builder: PipelineContenders, name: str = "", *, per_image: bool = False
) -> Case:
    contenders: dict[str, SamplerFactory] = {"tilecast": builder.build_tilecast}
    for peer in PEER_MODULES if harness.peers else ["NumPy"]:
        generate_calls = partial(builder.generate_peer_calls, peer, per_image=per_image)
        contenders[peer] = partial(builder.build_fastest, generate_calls)
    return Case(name or str(builder.pipeline), contenders, sample_seconds=_SAMPLE_SECONDS)


def _make_vision_case(
    harness: Harness, count: int, side: int, dtype: str = "float32", *, bgr: bool = False
) -> Case:
    images = make_values("uint8", (count, side, side, 3))
    ops: tuple[Op, ...] = (
        *([Reverse((3,))] if bgr else []),
        Cast("float32"),
        Arithmetic("divide", np.array(255, np.float32)),
        Arithmetic("subtract", _MEAN),
        Arithmetic("divide", _DEVIATION),
        Transpose((0, 3, 1, 2)),
        *([Cast(dtype)] if dtype != "float32" else []),
    )
    builder = PipelineContenders(Pipeline(images, ops))
    name = f"uint8 {format_dims(images.shape)}{' BGR' if bgr else ''} to {dtype}"
    case = _make_case(harness, builder, name, per_image=True)

    def generate_opencv_calls() -> Iterator[Call]:
        yield from builder.generate_peer_calls("OpenCV", per_image=True)
        yield import_peer("OpenCV").bind_blob(images, _MEAN, _DEVIATION, builder.out, bgr=bgr)

    def generate_folded_calls() -> Iterator[Call]:
        yield import_peer("OpenCV").bind_folded(images, _MEAN, _DEVIATION, builder.out, bgr=bgr)

    if harness.peers:
        case.contenders["OpenCV"] = partial(builder.build_fastest, generate_opencv_calls)
        case.contenders[FOLDED_CONTENDER] = partial(builder.build_fastest, generate_folded_calls)
    return case


def generate_vision_cases(harness: Harness) -> Iterator[Case]:
    """Images to normalized floats, channels first."""
    for count in (1, 16):
        yield _make_vision_case(harness, count, 224)
        yield _make_vision_case(harness, count, 224, bgr=True)
        yield _make_vision_case(harness, count, 224, "float16")
    yield _make_vision_case(harness, 1, 640)


def _generate_single_ops() -> Iterator[tuple[str, Shape, Op]]:
    broadcasts = [(_MATRIX, (1000,)), (_CHANNELS_LAST, (3,)), (_CHANNELS_FIRST, (3, 1, 1))]
    for name in ARITHMETIC_NAMES:
        for dtype in _FLOAT_DTYPES:
            yield dtype, _VECTOR, make_arithmetic(name, dtype, ())
        for shape, operand_shape in broadcasts:
            yield "float32", shape, make_arithmetic(name, "float32", operand_shape)
    for dtype in ("uint8", "int16", "int32", "int64", *_FLOAT_DTYPES):
        yield dtype, _VECTOR, make_clip(dtype, ())
    for shape, operand_shape in broadcasts:
        yield "float32", shape, make_clip("float32", operand_shape)
    for (shape, perm), dtype in itertools.product(
        _TRANSPOSES, ("uint8", "float16", "float32", "float64")
    ):
        yield dtype, shape, Transpose(perm)
    for (shape, op), dtype in itertools.product(_OTHER_LAYOUT_OPS, ("uint8", "float32")):
        yield dtype, shape, op


def generate_op_cases(harness: Harness) -> Iterator[Case]:
    """Each op alone. kernel_cases.py has the casts and tiles."""
    for dtype, shape, op in _generate_single_ops():
        yield _make_case(harness, PipelineContenders(Pipeline(make_values(dtype, shape), (op,))))


def generate_chain_cases(harness: Harness) -> Iterator[Case]:
    generator = random.Random(harness.seed)
    for _ in range(_RANDOM_CASE_COUNT):
        yield _make_case(harness, PipelineContenders(generate_pipeline(generator)))
