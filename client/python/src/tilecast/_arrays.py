"""Converts a caller's tensor to a NumPy array.

The conversion is exact if one dtype holds all the values. Otherwise it raises InvalidArgumentError
and names the element. NumPy never sees a mixed container, since it would round to float64.
"""

import itertools
import reprlib
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex

import numpy as np

from tilecast import _dtypes, _frameworks
from tilecast._errors import Error, InvalidArgumentError
from tilecast._promotion import (
    FALLBACK_DTYPES,
    Array,
    convert_dtype,
    find_exact_dtype,
    mask_inexact,
)

# An array, a scalar, nested lists, a table, a tensor of TensorFlow or PyTorch, or a TensorProto.
type TensorLike = Any

# Maps an index in a part of the caller's tensor to the index in the whole, for error messages.
type _IndexMap = Callable[[Sequence[int]], Sequence[int]]

# Items of one dtype: their positions among all the items, and their values stacked on axis 0.
type _Group = tuple[Sequence[int], Array]

_MAX_RANK = 64  # NumPy's limit.
_STRING_TYPES = (str, bytes)


def convert_to_array(value: TensorLike) -> Array:
    """Returns `value` as an array, which shares its memory if possible.

    An array of objects that this returns contains only `str` and `bytes`.
    """
    if type(value) is np.ndarray and value.dtype.kind not in "OT":
        return value
    try:
        return _convert(value, tuple)
    except RecursionError:
        raise _make_rank_error() from None


def convert_to_float64(value: TensorLike) -> Array:
    """Returns a float64 copy of `value`, and raises InvalidArgumentError unless it is exact."""
    array, float64 = convert_to_array(value), np.dtype(np.float64)
    if _dtypes.get_dtype_number(array.dtype) == _dtypes.STRING:
        raise InvalidArgumentError("expected numbers, but got strings")
    array = _unwrap_quantised(array)
    if (index := _find_first(mask_inexact(array, float64).reshape(array.shape))) is not None:
        raise InvalidArgumentError(
            f"{_format_element(index)} is {array[index]}, which float64 cannot represent exactly"
        )
    return convert_dtype(array, float64)


def _convert(value: Any, to_index: _IndexMap) -> Array:
    if isinstance(value, list | tuple):
        return _convert_items(value, (len(value),), to_index)
    if _is_scalar_type(type(value)):
        return _convert_items([value], (), to_index)
    if (columns := _frameworks.get_columns(value)) is not None:
        return _convert_table(columns, len(value), to_index)
    if _frameworks.is_pandas_extension(value):
        _reject_missing(np.asarray(value.isna()), "NA", to_index)

    try:
        elements = _frameworks.read_container(value)
    except Error, MemoryError:
        raise
    except Exception as error:  # Each library has its own exception classes.
        raise InvalidArgumentError(
            f"{_format_element(to_index(()))} has type {type(value).__name__}, "
            f"which cannot be converted to an array: {error}"
        ) from error
    if isinstance(elements, list):
        return _convert(elements, to_index)
    if isinstance(elements, np.ma.MaskedArray):
        _reject_missing(np.ma.getmaskarray(elements), "masked", to_index)
    elements = np.asarray(elements)
    if elements.dtype.kind not in "OT" or elements.size == 0:
        return elements
    if elements.ndim == 0 and elements.item() is value:
        raise _make_unsupported_error(to_index(()), value)
    return _convert_items(elements.ravel().tolist(), elements.shape, to_index)


def _convert_items(items: Sequence[Any], shape: Sequence[int], to_index: _IndexMap) -> Array:
    """Converts `items`, which are the row-major scalars or subtensors of an array of `shape`."""
    item_types = set(map(type, items))
    while item_types and item_types <= {list, tuple} and len(set(map(len, items))) == 1:
        shape = (*shape, len(items[0]))
        _check_rank(items[0], len(shape))
        items = list(itertools.chain.from_iterable(items))
        item_types = set(map(type, items))

    if not items:
        return np.empty(shape)
    if all(issubclass(item_type, _STRING_TYPES) for item_type in item_types):
        # NumPy's fixed-width strings would lose trailing NULs.
        return np.fromiter(items, object, len(items)).reshape(shape)

    def to_item_index(index: Sequence[int]) -> Sequence[int]:
        position, *inner_index = index
        return to_index((*_unravel_index(position, shape), *inner_index))

    if all(map(_is_scalar_type, item_types)):
        groups = _group_scalars(items, item_types, to_item_index)
    else:
        groups = _group_subtensors(items, to_item_index)
    merged = _merge_groups(groups, to_item_index)
    if len(shape) + merged.ndim - 1 > _MAX_RANK:
        raise _make_rank_error()
    return merged.reshape((*shape, *merged.shape[1:]))


def _convert_table(columns: list[Any], row_count: int, to_index: _IndexMap) -> Array:
    if not columns:
        return np.empty((row_count, 0))

    def to_table_index(index: Sequence[int]) -> Sequence[int]:
        column, *rest = index
        return to_index((*rest[:1], column, *rest[1:]) if rest else (0, column))

    return _merge_groups(_group_subtensors(columns, to_table_index), to_table_index).swapaxes(0, 1)


def _is_scalar_type(item_type: type) -> bool:
    return issubclass(item_type, (int, float, complex, str, bytes, np.generic))


def _group_scalars(items: Sequence[Any], types: set[type], to_index: _IndexMap) -> list[_Group]:
    if len(types) == 1:
        return _convert_scalars(range(len(items)), items, to_index)
    positions_by_type = defaultdict(list)
    for position, item in enumerate(items):
        positions_by_type[type(item)].append(position)
    return [
        group
        for positions in positions_by_type.values()
        for group in _convert_scalars(positions, [items[i] for i in positions], to_index)
    ]


def _convert_scalars(
    positions: Sequence[int], scalars: Sequence[Any], to_index: _IndexMap
) -> list[_Group]:
    """Converts `scalars` of one type. Python integers can need up to three dtypes."""
    first = scalars[0]
    if isinstance(first, _STRING_TYPES):
        return [(positions, np.fromiter(scalars, object, len(scalars)))]
    if isinstance(first, bool) or not isinstance(first, int):
        return [(positions, np.array(scalars))]
    try:
        return [(positions, np.array(scalars, np.int64))]
    except OverflowError:
        pass
    integers_by_dtype: dict[type, dict[int, int]] = defaultdict(dict)
    for position, integer in zip(positions, scalars, strict=True):
        if (dtype := _find_integer_dtype(integer)) is None:
            raise InvalidArgumentError(
                f"{_format_element(to_index([position]))} is an integer of "
                f"{integer.bit_length()} bits, which no dtype can represent exactly"
            )
        integers_by_dtype[dtype][position] = integer
    return [
        (list(integers), np.array(list(integers.values()), dtype))
        for dtype, integers in integers_by_dtype.items()
    ]


def _find_integer_dtype(integer: int) -> type | None:
    if -(2**63) <= integer < 2**64:
        return np.int64 if integer < 2**63 else np.uint64
    is_exact = abs(integer) <= sys.float_info.max and float(integer) == integer
    return np.float64 if is_exact else None


def _group_subtensors(items: Sequence[Any], to_index: _IndexMap) -> list[_Group]:
    arrays_by_dtype: dict[np.dtype[Any], dict[int, Array]] = defaultdict(dict)
    for position, item in enumerate(items):
        if type(item) is np.ndarray and item.dtype.kind not in "OT":
            array = item
        else:
            array = _convert(item, _prefix_index(position, to_index))
        if position == 0:
            first_shape = array.shape
        if array.shape != first_shape:
            raise InvalidArgumentError(
                f"the tensor is ragged: {_format_element(to_index([position]))} has shape "
                f"{list(array.shape)}, but {_format_element(to_index([0]))} has shape "
                f"{list(first_shape)}"
            )
        if array.ndim >= _MAX_RANK:
            raise _make_rank_error()
        arrays_by_dtype[array.dtype][position] = array
    return [(list(arrays), np.stack(list(arrays.values()))) for arrays in arrays_by_dtype.values()]


def _prefix_index(position: int, to_index: _IndexMap) -> _IndexMap:
    return lambda index: to_index((position, *index))


def _merge_groups(groups: list[_Group], to_index: _IndexMap) -> Array:
    """Returns the items of all `groups` in their original order, in a dtype that holds them."""
    if len(groups) == 1:
        return groups[0][1]
    groups = [(positions, _unwrap_quantised(values)) for positions, values in groups]
    string_flags = [
        _dtypes.get_dtype_number(values.dtype) == _dtypes.STRING for _, values in groups
    ]
    dtype: np.dtype[Any] | None = np.dtype(object)
    if not any(string_flags):
        dtype = find_exact_dtype([values for _, values in groups])
    elif not all(string_flags):
        string, number = (groups[string_flags.index(flag)] for flag in (True, False))
        raise InvalidArgumentError(
            f"the tensor mixes strings and numbers: {_describe_first(string, None, to_index)} "
            f"and {_describe_first(number, None, to_index)}"
        )
    if dtype is None:
        raise _make_inexact_error(groups, to_index)

    merged = np.empty((sum(len(values) for _, values in groups), *groups[0][1].shape[1:]), dtype)
    for positions, values in groups:
        merged[positions] = values if dtype.hasobject else convert_dtype(values, dtype)
    return merged


def _unwrap_quantised(array: Array) -> Array:
    _dtypes.get_dtype_number(array.dtype)  # Rejects other structured dtypes.
    return array.view(array.dtype[0]) if array.dtype.names else array


def _check_rank(item: Any, rank: int) -> None:
    """Follows first elements, so that a list that contains itself is never expanded."""
    while isinstance(item, list | tuple) and item and isinstance(item := item[0], list | tuple):
        if (rank := rank + 1) > _MAX_RANK:
            raise _make_rank_error()


def _reject_missing(mask: Array, kind: str, to_index: _IndexMap) -> None:
    if (index := _find_first(mask)) is not None:
        raise _make_missing_error(to_index(index), kind)


def _find_first(mask: Array) -> tuple[int, ...] | None:
    """Returns the index of the first true element of `mask`, if any."""
    mask = mask.view(bool)
    return _unravel_index(mask.argmax(), mask.shape) if mask.any() else None


def _unravel_index(position: SupportsIndex, shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(int(position), shape)))


def _format_element(index: Sequence[int]) -> str:
    return f"element {list(index)}" if index else "the value"


def _describe_first(group: _Group, mask: Array | None, to_index: _IndexMap) -> str:
    positions, values = group
    if values.size == 0:
        return f"{_format_element(to_index([positions[0]]))} has dtype {values.dtype}"
    index = _unravel_index(0 if mask is None else mask.argmax(), values.shape)
    element = _format_element(to_index((positions[index[0]], *index[1:])))
    return f"{element} is {reprlib.repr(values.item(index))}"


def _make_inexact_error(groups: list[_Group], to_index: _IndexMap) -> Error:
    causes = []
    for dtype in FALLBACK_DTYPES:
        masks = ((group, mask_inexact(group[1], dtype)) for group in groups)
        group, mask = next((group, mask) for group, mask in masks if mask.any())
        causes.append(f"{_describe_first(group, mask, to_index)}, which is not exact in {dtype}")
    return InvalidArgumentError(f"no dtype holds all values exactly: {'; '.join(causes)}")


def _make_missing_error(index: Sequence[int], kind: object) -> Error:
    return InvalidArgumentError(
        f"{_format_element(index)} is a missing value ({kind}); fill or drop missing values first"
    )


def _make_unsupported_error(index: Sequence[int], value: object) -> Error:
    if value is None or _frameworks.is_instance(value, "pandas.api.typing", "NAType", "NaTType"):
        return _make_missing_error(index, value)
    return InvalidArgumentError(
        f"{_format_element(index)} has type {type(value).__name__}; "
        "expected a number, a string, a list or an array"
    )


def _make_rank_error() -> Error:
    return InvalidArgumentError(f"the lists are nested more than {_MAX_RANK} levels deep")
