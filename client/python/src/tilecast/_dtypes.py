"""Converts between TensorFlow's DataType numbers, NumPy's dtypes and dtype names."""

import functools
from string import whitespace
from typing import Any

import ml_dtypes  # noqa: F401 - The import registers bfloat16, float8 and int4 with NumPy.
import numpy as np

from tilecast._errors import InvalidArgumentError, UnimplementedError
from tilecast._schemas import DataType

# A name, or a dtype of NumPy, TensorFlow or PyTorch.
DTypeLike = Any

BOOL: int = DataType.values_by_name["DT_BOOL"].number
STRING: int = DataType.values_by_name["DT_STRING"].number

_NUMPY_NAMES = {"float": "float32", "string": "object"}
_UNSUPPORTED_NAMES = {"invalid", "resource", "variant", "int2", "uint2", "float4_e2m1fn"}

# The command line accepts the same names, which test_python_dtypes.py verifies.
_PREFIXES = ("dt_", "tf.", "np.", "numpy.", "jnp.", "torch.")
_ALIASES = {
    "half": ("float16", "fp16", "f16"),
    "bfloat16": ("bf16",),
    "float": ("float32", "fp32", "f32", "single"),
    "double": ("float64", "fp64", "f64"),
    "int16": ("short",),
    "int64": ("long",),
    "bool": ("boolean",),
    "string": ("str", "bytes"),
}


def _make_numpy_dtype(name: str) -> np.dtype[Any]:
    if name.startswith("q"):
        return np.dtype([(name, name[1:])])  # TensorFlow's representation of a quantised integer.
    return np.dtype(_NUMPY_NAMES.get(name, name))


_NUMBERS_BY_NAME: dict[str, int] = {
    name: value.number
    for value in DataType.values
    if (name := value.name.removeprefix("DT_").lower()) not in _UNSUPPORTED_NAMES
    and not name.endswith("_ref")
}
_DTYPES = {number: _make_numpy_dtype(name) for name, number in _NUMBERS_BY_NAME.items()}
_NUMBERS = {dtype: number for number, dtype in _DTYPES.items()}
_NUMBERS_BY_NAME |= {
    alias: _NUMBERS_BY_NAME[name] for name, aliases in _ALIASES.items() for alias in aliases
}


def get_numpy_dtype(number: int) -> np.dtype[Any]:
    """Returns the NumPy dtype for a DataType. Strings are `bytes` objects."""
    if number not in _DTYPES:
        raise UnimplementedError(f"TensorFlow's DataType {number} is not supported")
    return _DTYPES[number]


def get_dtype_number(dtype: np.dtype[Any]) -> int:
    """Returns the DataType for a NumPy dtype of either byte order."""
    if dtype.kind in "SUT":
        return STRING
    number = _NUMBERS.get(dtype) or _NUMBERS.get(dtype.newbyteorder("="))
    if number is None:
        error_class = (
            UnimplementedError if dtype.name in _UNSUPPORTED_NAMES else InvalidArgumentError
        )
        raise error_class(f"the NumPy dtype {dtype} is not supported")
    return number


def parse_dtype(dtype: DTypeLike) -> int:
    """Returns the DataType for `dtype`. As in TensorFlow, the name "float" is float32."""
    if hasattr(dtype, "as_datatype_enum"):
        return int(dtype.as_datatype_enum)
    if isinstance(dtype, np.dtype | type | list):  # A list has the fields of a structured dtype.
        try:
            numpy_dtype = np.dtype(dtype)
        except (TypeError, ValueError) as error:
            raise InvalidArgumentError(f"{dtype!r} is not a dtype: {error}") from None
        return get_dtype_number(numpy_dtype)
    if (number := _find_number_by_name(str(dtype))) is None:
        raise InvalidArgumentError(f"{dtype!r} is not a dtype, such as 'float16' or 'int32'")
    return number


@functools.lru_cache(maxsize=256)
def _find_number_by_name(name: str) -> int | None:
    name = functools.reduce(str.removeprefix, _PREFIXES, name.strip(whitespace).lower())
    return _NUMBERS_BY_NAME.get(name)
