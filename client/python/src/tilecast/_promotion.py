"""Exact dtype conversion: finds one dtype that holds every value of several arrays."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FALLBACK_DTYPES = [np.dtype(name) for name in ("int64", "uint64", "float64")]
_MAX_CONSECUTIVE_FLOAT64 = 2.0**53


def find_exact_dtype(arrays: Sequence[Array]) -> np.dtype[Any] | None:
    """Returns a dtype that holds all values of the numeric `arrays`, or None if there is none."""
    for dtype in _list_candidates({array.dtype for array in arrays}):
        if all(array.dtype == dtype or not mask_inexact(array, dtype).any() for array in arrays):
            return dtype
    return None


def convert_dtype(array: Array, dtype: np.dtype[Any]) -> Array:
    """Returns a copy of the numeric `array` as `dtype`. ml_dtypes lacks some direct casts."""
    widened = _widen(array)
    return (widened if dtype.kind == "c" else widened.real).astype(dtype)


def mask_inexact(array: Array, dtype: np.dtype[Any]) -> Array:
    """Returns a flat bool array that is true where `dtype` cannot hold the element of `array`."""
    with np.errstate(all="ignore"):
        original = _widen(array).ravel()
        converted = _widen(convert_dtype(original, dtype))
        inexact: Array = (converted != original) & ~(np.isnan(converted) & np.isnan(original))
        if converted.dtype != original.dtype:
            # NumPy compares an integer with a float in float64. Python compares them exactly.
            large = ~inexact & (np.abs(original * 1.0) >= _MAX_CONSECUTIVE_FLOAT64)
            large &= ~np.isnan(original)
            inexact[large] = converted[large].astype(object) != original[large].astype(object)
    return inexact


def _list_candidates(dtypes: set[np.dtype[Any]]) -> Iterator[np.dtype[Any]]:
    """Yields NumPy's promotion of `dtypes`, unless it turns integers into floats, then the rest."""
    all_integers = all(map(_is_integer, dtypes))
    with suppress(np.exceptions.DTypePromotionError):
        promoted = np.result_type(*dtypes)
        if _is_integer(promoted) == all_integers:
            yield promoted
    if not all_integers:
        yield np.dtype("complex128" if any(dtype.kind == "c" for dtype in dtypes) else "float64")
    yield from FALLBACK_DTYPES


def _is_integer(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biu" or dtype.name in ("int4", "uint4")


def _widen(array: Array) -> Array:
    """Converts `array` to the widest dtype of its kind, which is exact."""
    if _is_integer(array.dtype):
        return np.asarray(array, np.uint64 if array.dtype.kind == "u" else np.int64)
    return np.asarray(array, np.complex128 if array.dtype.kind == "c" else np.float64)
