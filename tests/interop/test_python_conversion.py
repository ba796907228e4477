"""A container converts exactly if one dtype holds all its values, and is otherwise rejected."""

import array
import collections
import decimal
import enum
import random
import re
import subprocess
import sys

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from PIL import Image

import tilecast
from samples import assert_identical
from tilecast import _dtypes, _schemas
from tilecast._arrays import convert_to_array

N = 2**53 + 1  # The smallest positive integer that float64 cannot represent.
U = 2**63 + 1  # Only uint64 represents it.
MASKED = np.ma.masked_array([1, 2], [False, True])
NONCANONICAL_BOOLS = np.uint8([0, 255, 1, 2]).view(bool)
QINT8 = np.int8([1]).view([("qint8", "i1")])


def make_strings(values):
    return np.array(values, object)


def make_dictionary_array(indices, values):
    return pa.DictionaryArray.from_arrays(pa.array(indices, pa.int8()), values)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        # Scalars and lists.
        (7, np.array(7)),
        (U, np.array(U, np.uint64)),
        (np.float16(0.5), np.array(0.5, np.float16)),
        (enum.IntEnum("Color", "RED").RED, np.array(1)),
        ([], np.empty(0)),
        ([[], []], np.empty((2, 0))),
        ([[1, 2], (3, N)], np.array([[1, 2], [3, N]])),
        ((0.1, 2, 1e300), np.array([0.1, 2, 1e300])),
        ([True, 2], np.array([1, 2])),
        ([1, U], np.uint64([1, U])),
        ([[U], [True], [2.0]], np.uint64([[U], [1], [2]])),
        ([N, -2.0], np.int64([N, -2])),
        ([N, 1 + 0j], np.int64([N, 1])),
        ([2**63, -1], np.float64([2**63, -1])),
        ([2**70, 0.5, np.nan], np.float64([2**70, 0.5, np.nan])),
        ([1j, 2], np.complex128([1j, 2])),
        ([np.uint64(N), np.int8(-1)], np.int64([N, -1])),
        ([np.float32(0.5), np.int8(1)], np.float32([0.5, 1])),
        ([ml_dtypes.bfloat16(2.0**100), np.float16(1025)], np.float32([2.0**100, 1025])),
        # Other sequences.
        (range(3), np.arange(3)),
        (range(2**63 - 1, U + 1), np.uint64([2**63 - 1, 2**63, U])),
        (collections.deque([1, U]), np.uint64([1, U])),
        (array.array("h", [1]), np.int16([1])),
        # Arrays, and lists of them.
        (np.array([1], np.longlong), np.int64([1])),
        (np.array([[1], [U]], object), np.uint64([[1], [U]])),
        (np.ma.masked_array(np.int8([1]), [False]), np.int8([1])),
        ([np.int64([N]), np.uint64([U])], np.uint64([[N], [U]])),
        ([np.int64([N]), [2.0], np.float32([3])], np.int64([[N], [2], [3]])),
        ([np.float16([1]), np.float16([2])], np.float16([[1], [2]])),
        ([NONCANONICAL_BOOLS, [5] * 4], np.int64([[0, 1, 1, 1], [5] * 4])),
        ([QINT8, QINT8], np.stack([QINT8, QINT8])),
        ([QINT8, [300]], np.int64([[1], [300]])),
        # Strings.
        (b"a\0", make_strings(b"a\0")),
        ([b"a\0b\0", "", "é"], make_strings([b"a\0b\0", b"", b"\xc3\xa9"])),
        (np.array(["é", "bc"]), make_strings([b"\xc3\xa9", b"bc"])),
        (np.array(["a\0"], np.dtypes.StringDType()), make_strings([b"a\0"])),
        ([np.array(["a"]), [b"b\0"]], make_strings([[b"a"], [b"b\0"]])),
        # Tables and columns.
        (pd.DataFrame({"id": [N, 1], "score": [2.0, 3.0]}), np.int64([[N, 2], [1, 3]])),
        (pd.DataFrame({"a": [0.5], "b": [True]}), np.float64([[0.5, 1]])),
        (pd.DataFrame({"a": [1], "b": [U]}), np.uint64([[1, U]])),
        (pd.DataFrame(np.float32([[1, np.nan, 3]])), np.float32([[1, np.nan, 3]])),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), make_strings([[b"x", b"y"]])),
        (pd.DataFrame(index=range(2)), np.empty((2, 0))),
        (pd.Series([N, 1], dtype="Int64"), np.int64([N, 1])),
        (pd.Series([N], dtype="category"), np.int64([N])),
        (pd.Series([np.float32([1, 2]), np.float32([3, 4])]), np.float32([[1, 2], [3, 4]])),
        (pd.Series([np.nan]).array, np.float64([np.nan])),
        (pd.array([True], "boolean"), np.array([True])),
        (pd.MultiIndex.from_tuples([(N, 1.0)]), np.int64([[N, 1]])),
        (pa.table({"id": [N], "score": [2.0]}), np.int64([[N, 2]])),
        (pa.array([np.nan], pa.float32()), np.float32([np.nan])),
        (pl.DataFrame({"id": [N], "score": [2.0]}), np.int64([[N, 2]])),
        (pl.Series(np.float32([[1, np.nan]])), np.float32([[1, np.nan]])),
        (pa.chunked_array([pa.array(np.int8([5, 7])).dictionary_encode()]), np.int8([5, 7])),
        (make_dictionary_array([0], [N, None]), np.int64([N])),
        (pd.arrays.ArrowExtensionArray(make_dictionary_array([0], [N, None])), np.int64([N])),
        (pd.Index([0.5], dtype="float32[pyarrow]"), np.float32([0.5])),
        (pa.RunEndEncodedArray.from_arrays([2, 3], [N, None])[:2], np.int64([N, N])),
        (pa.array([[N], [None]])[:1], np.int64([[N]])),
        (pl.Series([[N], [None]], dtype=pl.Array(pl.Int64, 1))[:1], np.int64([[N]])),
        (pl.Series([1, U], dtype=pl.UInt128), np.uint64([1, U])),
        (pl.Series([[N]], dtype=pl.Array(pl.Int128, 1)), np.int64([[N]])),
        (pl.Series([[N]], dtype=pl.List(pl.Int128)), np.int64([[N]])),
        # A column of structs is a table.
        (pl.Series([{"id": N, "score": 2.0}]), np.int64([[N, 2]])),
        (pl.DataFrame({"a": [{"id": N, "score": 2.0}]}), np.int64([[[N, 2]]])),
        (pa.array([{"id": N, "score": 2.0}]), np.int64([[N, 2]])),
    ],
)
def test_conversion_is_exact(client, value, expected):
    assert_identical(client.transform(value).array, expected)


class MaskedVariable:
    """Exports a masked array, as the variables of netCDF4 do."""

    def __array__(self, dtype=None, copy=None):
        return MASKED


class UnreadableContainer:
    def __array__(self, dtype=None, copy=None):
        raise LookupError("no such column")


def make_cyclic_list():
    cyclic = []
    cyclic += [cyclic, cyclic]
    return cyclic


@pytest.mark.parametrize(
    ("value", "message"),
    [
        # No dtype holds the values.
        ([N, 0.5], f"element [0] is {N}, which is not exact in float64"),
        ([N, np.nan], "element [1] is nan, which is not exact in int64"),
        ([[U], [-1]], "element [1, 0] is -1, which is not exact in uint64"),
        ([2**63 - 1, 2.0**64], f"element [0] is {2**63 - 1}"),
        ([N, 1j], f"element [0] is {N}"),
        ([0, 2**64 + 1], "element [1] is an integer of 65 bits"),
        ([2**2000], "element [0] is an integer of 2001 bits"),
        ([np.int64([1, N]), np.float32([0.5, 1])], f"element [0, 1] is {N}"),
        (collections.deque([N, 0.5]), f"element [0] is {N}"),
        (pd.DataFrame({"id": [1, N], "score": [0.5, 1]}), f"element [1, 0] is {N}"),
        ([pd.Series([N]), pd.Series([0.5])], f"element [0, 0] is {N}"),
        (pa.table({"id": [N], "score": [0.5]}), f"element [0, 0] is {N}"),
        (pl.DataFrame({"id": [N], "score": [0.5]}), f"element [0, 0] is {N}"),
        (pl.DataFrame({"id": [N], "score": [0.5]}).to_struct(), f"element [0, 0] is {N}"),
        (pl.DataFrame({"a": [{"id": N, "score": 0.5}]}), f"element [0, 0, 0] is {N}"),
        (pa.table({"a": [{"id": N, "score": 0.5}]}), f"element [0, 0, 0] is {N}"),
        (pl.Series([2**64 + 1], dtype=pl.Int128), "element [0] is an integer of 65 bits"),
        # Missing values.
        (None, "the value is a missing value (None)"),
        ([1, None], "element [1] is a missing value (None)"),
        ([["a"], [None]], "element [1, 0] is a missing value (None)"),
        (MASKED, "element [1] is a missing value (masked)"),
        ([[3, 4], MASKED], "element [1, 1] is a missing value (masked)"),
        (MaskedVariable(), "element [1] is a missing value (masked)"),
        ([1, np.ma.masked], "element [1] is a missing value (masked)"),
        ([1, pd.NA], "element [1] is a missing value (<NA>)"),
        (np.array(["a", None], np.dtypes.StringDType(na_object=None)), "[1] is a missing value"),
        (pd.Series([N, None], dtype="Int64"), "element [1] is a missing value"),
        (pd.Series([1, None], dtype="category"), "element [1] is a missing value"),
        (pd.Series(["a", None]), "element [1] is a missing value"),
        (pd.Index([0.5, None], dtype="Float64"), "element [1] is a missing value"),
        (pd.array([True, None]), "element [1] is a missing value"),
        (pd.array([[1, None]], pd.ArrowDtype(pa.list_(pa.int8()))), "[0, 1] is a missing value"),
        (pd.DataFrame({"a": [1, 2], "b": pd.array([None, 1])}), "[0, 1] is a missing value"),
        (pa.chunked_array([[N], [None]]), "element [1] is a missing value"),
        (pa.array([[1, None]]), "element [0, 1] is a missing value"),
        (pa.table(pd.DataFrame({"a": pd.Categorical([5, None, 7])})), "[1, 0] is a missing value"),
        (make_dictionary_array([0, None], ["a"]), "element [1] is a missing value"),
        (make_dictionary_array([0, 1], [N, None]), "element [1] is a missing value"),
        (
            pd.Series(pd.arrays.ArrowExtensionArray(make_dictionary_array([0, 1], [N, None]))),
            "element [1] is a missing value",
        ),
        (
            pa.ListArray.from_arrays([0, 2], make_dictionary_array([0, None], [5])),
            "element [0, 1] is a missing value",
        ),
        (pa.RunEndEncodedArray.from_arrays([1, 2], [N, None]), "element [1] is a missing value"),
        (pa.array([{"a": 1}, None]), "element [1, 0] is a missing value"),
        (pl.Series([{"a": 1}, None]), "element [1, 0] is a missing value"),
        (pd.MultiIndex.from_tuples([(N, 1), (None, 2)]), "element [1, 0] is a missing value"),
        (pl.Series([[True, None]], dtype=pl.Array(pl.Boolean, 2)), "[0, 1] is a missing value"),
        (pl.Series([N, None]), "element [1] is a missing value"),
        (pl.Series([[1, None]], dtype=pl.Array(pl.Int8, 2)), "element [0, 1] is a missing value"),
        # Not a tensor.
        ([[1, 2], [3]], "ragged: element [1] has shape [1], but element [0] has shape [2]"),
        ([[1, [2]]], "ragged: element [0, 1] has shape [1], but element [0, 0] has shape []"),
        (make_cyclic_list(), "nested more than 64 levels"),
        ([1, "a"], "mixes strings and numbers: element [1] is 'a' and element [0] is 1"),
        (pd.DataFrame({"a": [1], "b": ["x"]}), "element [0, 1] is 'x'"),
        ([1, decimal.Decimal("0.1")], "element [1] has type Decimal"),
        ({"a": 1}, "the value has type dict"),
        (pl.Series([[{"id": N, "score": 0.5}]]).list.to_array(1), "element [0, 0] has type dict"),
        (UnreadableContainer(), "cannot be converted to an array: no such column"),
        (["\ud800"], "UTF-8"),
        (np.zeros(1, "datetime64[s]"), "datetime64"),
        ([1, np.datetime64(1, "s")], "datetime64"),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_inexact_conversion_is_rejected(client, value, message):
    with pytest.raises(tilecast.InvalidArgumentError, match=re.escape(message)):
        client.transform(value)
    with pytest.raises(tilecast.InvalidArgumentError):
        client.register_spec(tilecast.Spec("a", "float64", None, minimum=[value]))


def test_random_mixed_lists_are_exact_or_have_no_dtype():
    scalars = [
        *(True, 0, -1, 255, N, -N, U, 2**63, -(2**63), 2**63 - 1, 2**64 - 1, 2**64),
        *(0.5, -3.0, 2.0**63, 1e300, np.inf, 2 + 0j, 1j),
        *(np.int8(-7), np.uint32(2**32 - 1), np.int64(N), np.uint64(U), np.float16(1025)),
        *(ml_dtypes.bfloat16(2.0**100), ml_dtypes.float8_e4m3fn(448), ml_dtypes.int4(-8)),
        *(ml_dtypes.float8_e5m2(2**-16), ml_dtypes.uint4(15), np.complex64(0.5j)),
    ]

    def is_integer_in(value, minimum, maximum):
        return not value.imag and minimum <= value.real <= maximum and value.real % 1 == 0

    rng = random.Random(0)
    for _ in range(3000):
        values = rng.choices(scalars, k=rng.randint(1, 3))
        expected = [each.item() if isinstance(each, np.generic) else each for each in values]
        if (
            all(complex(each) == each for each in expected)
            or all(is_integer_in(each, -(2**63), 2**63 - 1) for each in expected)
            or all(is_integer_in(each, 0, 2**64 - 1) for each in expected)
        ):
            assert convert_to_array(values).tolist() == expected, values
        else:
            with pytest.raises(tilecast.InvalidArgumentError, match="no dtype holds"):
                convert_to_array(values)


def test_spec_bounds_are_exact(client):
    client.register_spec(tilecast.Spec("ids", "uint64", [2], maximum=[1, U]))
    assert_identical(client.get_spec("ids").maximum, np.uint64([1, U]))
    assert client.validate([1, U], "ids")
    assert not client.validate([1, U + 1], "ids")


@pytest.mark.parametrize("repeat_count", [1, 2_000_000], ids=["transform", "upload"])
def test_bool_bytes_are_normalized(client, tmp_path, repeat_count):
    content = np.tile(NONCANONICAL_BOOLS.view(np.uint8), repeat_count)
    values, expected = content.copy().view(bool), content != 0
    np.save(tmp_path / "bools.npy", values)
    proto = _schemas.TensorProto(
        dtype=_dtypes.BOOL,
        tensor_shape={"dim": [{"size": content.size}]},
        tensor_content=content.tobytes(),
    )
    for tensor in (values, np.load(tmp_path / "bools.npy", mmap_mode="r"), proto):
        assert_identical(client.transform(tensor).array, expected)
    assert_identical(next(client.batch([values[::-1]])).array, expected[::-1])
    assert_identical(values.view(np.uint8), content)


def test_one_bit_png(client, tmp_path):
    Image.new("1", (2, 1), 1).save(tmp_path / "white.png")
    with Image.open(tmp_path / "white.png") as image:
        assert np.asarray(image).tobytes() == b"\xff\xff"
        assert client.cast(image, "uint8").tolist() == [[1, 1]]


@pytest.mark.parametrize(
    "tensors", ["ab", b"ab", bytearray(2), {"a": [1]}, pd.DataFrame([[1]]), 1, np.array(1)]
)
def test_batch_requires_an_iterable_of_tensors(client, tensors):
    with pytest.raises(tilecast.InvalidArgumentError, match="expected an iterable of tensors"):
        client.batch(tensors)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series([N, None], dtype="category"), N),
        (pd.Categorical([N, None]), N),
        (pd.CategoricalIndex([N, None]), N),
        (pd.Series([N, None], dtype="Int64"), N),
        (pd.Series([N, None], dtype="int64[pyarrow]"), N),
        (pd.Series(["a", None]), b"a"),
        (pl.Series([N, None], dtype=pl.Int128), N),
        (MASKED, 1),
    ],
)
def test_batch_rejects_only_the_missing_item(client, column, expected):
    result, error = client.batch(column)
    assert result.array.item() == expected
    assert isinstance(error, tilecast.InvalidArgumentError)
    assert "missing value" in str(error)


def test_batch_continues_after_an_exception_of_another_library(client):
    null_list = pa.scalar(None, pa.list_(pa.int8()))
    *errors, result = client.batch([UnreadableContainer(), null_list, [1]])
    assert list(map(type, errors)) == [tilecast.InvalidArgumentError] * 2
    assert result.array.tolist() == [1]


def test_conversion_imports_no_optional_library(server):
    script = "import sys, tilecast; tilecast.Client().transform([range(2)]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pandas", "polars", "pyarrow", "tensorflow", "torch"} & set(modules)
