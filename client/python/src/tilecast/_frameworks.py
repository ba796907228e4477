"""Reads the containers of PyTorch, TensorFlow, pandas, PyArrow and Polars.

A caller that holds a library's object has imported the library, so this module imports none.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from tilecast import _dtypes
from tilecast._promotion import Array


def is_instance(value: object, module_name: str, *class_names: str) -> bool:
    """Returns whether `value` is an instance of one of the module's classes."""
    module = sys.modules.get(module_name)
    return any(isinstance(value, getattr(module, name, ())) for name in class_names)


def get_columns(value: Any) -> list[Any] | None:
    """Returns the columns of a table, or None if `value` is not a table."""
    if is_instance(value, "pandas", "DataFrame"):
        return [column for _, column in value.items()]
    if is_instance(value, "pandas", "MultiIndex"):  # A plain Index has NaN for a missing value.
        make_column = sys.modules["pandas"].Categorical.from_codes
        return list(map(make_column, value.codes, value.levels, strict=True))
    if is_instance(value, "pyarrow", "Table", "RecordBatch"):
        return list(value.columns)
    if _is_arrow_array(value) and is_instance(value.type, "pyarrow", "StructType"):
        return list(value.flatten())
    if is_instance(value, "polars", "DataFrame"):
        return list(value.get_columns())
    if is_instance(value, "polars", "Series") and is_instance(value.dtype, "polars", "Struct"):
        return list(value.struct.unnest().get_columns())
    return None


def read_container(value: Any) -> Array | list[Any]:
    """Returns the elements of anything but a list or a table, without a copy if possible."""
    if is_instance(value, "torch", "Tensor"):
        return _read_torch_tensor(value)
    if is_instance(value, "tensorflow", "RaggedTensor"):
        return np.asarray(value.numpy())  # An object array of rows, if their lengths differ.
    if is_instance(value, "tensorflow", "Tensor", "Variable", "SparseTensor"):
        return _read_tensorflow_tensor(value)
    if _is_arrow_array(value):
        return _read_arrow_array(value)
    if is_instance(getattr(value, "dtype", None), "pandas", "ArrowDtype"):
        return _read_arrow_array(sys.modules["pyarrow"].array(value))
    if is_instance(value, "polars", "Series"):
        return _read_polars_series(value)
    if isinstance(value, Sequence) and not hasattr(value, "__buffer__"):
        return list(value)
    array: Array = np.asanyarray(value)  # Keeps the mask, if `value.__array__()` returns one.
    return array


def is_pandas_extension(value: Any) -> bool:
    """Returns whether `value` is a pandas container in which a missing value is not plain NaN."""
    return is_instance(
        getattr(value, "dtype", None), "pandas.api.extensions", "ExtensionDtype"
    ) and not is_instance(value, "pandas.arrays", "NumpyExtensionArray")


def _is_arrow_array(value: object) -> bool:
    return is_instance(value, "pyarrow", "Array", "ChunkedArray")


def _read_arrow_array(column: Any) -> Array | list[Any]:
    """NumPy replaces a null with NaN or with another value, whereas a list has None for it."""
    if is_instance(column.type, "pyarrow", "DictionaryType"):
        column = column.cast(column.type.value_type)
    if not column.type.num_fields and not np.asarray(column.is_null()).any():
        array = np.asarray(column)
        if not array.dtype.hasobject:
            return array
    return list(column.to_pylist())


def _read_polars_series(series: Any) -> Array | list[Any]:
    """NumPy replaces a null with NaN, rounds a struct's fields, and has no 128-bit integers."""
    dtype = series.dtype
    while is_instance(dtype, "polars", "Array"):
        dtype = dtype.inner
    is_primitive = dtype.is_integer() or dtype.is_float() or is_instance(dtype, "polars", "Boolean")
    if not is_primitive or is_instance(dtype, "polars", "Int128", "UInt128"):
        return list(series.to_list())
    array = np.asarray(series)
    if array.dtype.hasobject or (array.dtype.kind == "f" and np.isnan(array).any()):
        values: list[Any] = series.to_list()
        elements = np.array(values, object)
        if elements.shape != array.shape or None in elements.flat:
            return values
    return array


def _read_torch_tensor(tensor: Any) -> Array:
    torch, dtype = sys.modules["torch"], _dtypes.get_numpy_dtype(_dtypes.parse_dtype(tensor.dtype))
    if tensor.is_floating_point() and dtype.itemsize <= 2:
        # PyTorch cannot export bfloat16 or float8 to NumPy, so export the bits as integers.
        tensor = tensor.resolve_neg().view(torch.int16 if dtype.itemsize == 2 else torch.int8)
    return np.asarray(tensor.numpy(force=True)).view(dtype)


def _read_tensorflow_tensor(tensor: Any) -> Array:
    if is_instance(tensor, "tensorflow", "SparseTensor"):
        raise TypeError("it is sparse; call tf.sparse.to_dense() first")
    dtype = _dtypes.get_numpy_dtype(_dtypes.parse_dtype(tensor.dtype))
    # Only numpy() converts a scalar of every dtype, but it copies. The view marks quantised ints.
    values = tensor if tensor.shape.rank else tensor.numpy()
    return np.asarray(values, object) if dtype.hasobject else np.asarray(values).view(dtype)
