"""tilecast's kernels, from kernels.cc. Arguments are bound in advance to minimize call overhead."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import c_int64, c_void_p
from pathlib import Path

from .workloads import Array

ELEMENTS = (
    *("bool", "int4", "uint4", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64"),
    *("uint64", "float8_e5m2", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e4m3b11fnuz"),
    *("float8_e5m2fnuz", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)
"""In the order of tilecast::Element."""


@functools.cache
def _load_library() -> ctypes.CDLL:
    """Loads it on first use, because bench-engine.so registers the same protobuf schemas."""
    library = ctypes.CDLL(str(Path(__file__).resolve().parents[3] / "build/bin/bench-kernels.so"))
    library.Cast.restype = library.CountOutside.restype = c_int64
    return library


def _get_element_index(array: Array) -> int:
    return ELEMENTS.index(array.dtype.type.__name__.removesuffix("_"))


def _get_pointer(array: Array) -> c_void_p:
    return array.ctypes.data_as(c_void_p)  # Keeps the array alive.


def bind_cast(source: Array, out: Array) -> Callable[[], Array]:
    """With the default overflow check."""
    arguments = (
        _get_element_index(source),
        _get_element_index(out),
        _get_pointer(source),
        c_int64(out.size),
        _get_pointer(out),
    )
    library = _load_library()

    def call() -> Array:
        if library.Cast(*arguments):
            raise OverflowError
        return out

    return call


def bind_tile(source: Array, out: Array) -> Callable[[], Array]:
    shapes = source.ctypes.shape_as(c_int64), out.ctypes.shape_as(c_int64), c_int64(out.ndim)
    arguments = (
        *shapes,
        c_int64(out.itemsize),
        _get_pointer(source),
        c_int64(out.size),
        _get_pointer(out),
    )
    library = _load_library()

    def call() -> Array:
        library.Tile(*arguments)
        return out

    return call


def bind_count_outside(values: Array, minimum: Array, maximum: Array) -> Callable[[], int]:
    """The bounds have one element, or one for each value."""
    arguments = _get_element_index(values), _get_pointer(values), c_int64(values.size)
    bounds = _get_pointer(minimum), _get_pointer(maximum), minimum.size == 1
    return functools.partial(_load_library().CountOutside, *arguments, *bounds)
