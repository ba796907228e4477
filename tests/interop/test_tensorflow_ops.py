"""Compares Tile and Cast with TensorFlow's bit for bit, and pins each difference."""

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf

import tilecast
from samples import (
    FLOATS,
    INTEGERS,
    NUMERIC,
    QUANTISED,
    assert_identical,
    make_random_array,
    make_samples,
    to_numpy_dtype,
)
from tensorflow_arrays import to_tensorflow

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")


def cast_with_tensorflow(values, target, truncate=False):
    """Returns None for a pair of dtypes that TensorFlow does not support."""
    try:
        result = tf.raw_ops.Cast(x=to_tensorflow(values), DstT=target, Truncate=truncate)
    except tf.errors.UnimplementedError:
        return None
    return result.numpy().view(to_numpy_dtype(target))


def split_components(values):
    """Returns one row per element, with two columns for a complex number and otherwise one."""
    if values.dtype.kind == "c":
        return values.view(values.real.dtype).reshape(-1, 2)
    return values.view(values.dtype[0] if values.dtype.names else values.dtype).reshape(-1, 1)


def widen_components(values):
    """Returns the components in a dtype that represents every value of every dtype."""
    columns = split_components(values)
    return (columns if columns.itemsize == 8 else columns.astype(float)).astype(np.longdouble)


def compare_components(actual, tensorflow_result):
    """Returns a mask of the components that have equal bits or are both NaN."""
    bits = f"u{split_components(actual).itemsize}"
    both_nan = np.isnan(widen_components(actual)) & np.isnan(widen_components(tensorflow_result))
    return (
        split_components(actual).view(bits) == split_components(tensorflow_result).view(bits)
    ) | both_nan


def is_float(name):
    return name in FLOATS or name.startswith("complex")


def make_defined_values(source, target):
    """Excludes floats that overflow an integer `target`, for which TensorFlow is undefined."""
    values = make_samples(source)
    if is_float(source) and target in INTEGERS + QUANTISED:
        limits = ml_dtypes.iinfo(target.removeprefix("q"))
        integral = np.trunc(widen_components(values)[:, 0])
        return values[
            (integral >= np.longdouble(limits.min)) & (integral <= np.longdouble(limits.max))
        ]
    return values


def is_subnormal(values, name):
    return (values != 0) & (np.abs(values) < float(ml_dtypes.finfo(name).smallest_normal))


def mask_documented_differences(client, values, source, target, truncate, tensorflow_result):
    """Returns a mask of the components in which a documented difference applies."""
    inputs, is_zero = widen_components(values), widen_components(tensorflow_result) == 0
    documented = np.zeros(is_zero.shape, bool)
    if target == "bool":  # TensorFlow ignores the imaginary part.
        documented |= (inputs[:, :1] == 0) & is_zero

    if is_float(source):  # TensorFlow flushes subnormals, or rounds them despite `truncate`.
        inputs = inputs[:, : documented.shape[1]]
        subnormal = is_subnormal(inputs, source) | (
            is_float(target) and is_subnormal(inputs, target)
        )
        width = inputs.shape[1]
        documented[:, :width] |= subnormal & (is_zero[:, :width] | truncate)

    truncates = truncate and is_float(source)
    if target == "bfloat16" and source in ("float16", "float64", "complex64", "complex128"):
        truncates = False  # TensorFlow ignores the flag.
    if target in ("float16", "bfloat16") and not truncates:  # TensorFlow rounds through float.
        ops = (tilecast.Cast(name, overflow="wrap") for name in ("float32", target))
        documented |= compare_components(client.transform(values, *ops).array, tensorflow_result)

    if truncate and (source, target) == ("float64", "complex64"):  # TensorFlow drops too many bits.
        documented[:, 0] = True
    return documented


def test_tensorflow_supports_511_dtype_pairs():
    zeros = [np.zeros(1, to_numpy_dtype(name)) for name in NUMERIC]
    assert (
        sum(cast_with_tensorflow(zero, name) is not None for zero in zeros for name in NUMERIC)
        == 511
    )


@pytest.mark.parametrize("truncate", [False, True], ids=["nearest", "truncate"])
@pytest.mark.parametrize("source", NUMERIC)
def test_cast_equals_tensorflows(client, source, truncate):
    unexplained = {}
    for target in NUMERIC:
        values = make_defined_values(source, target)
        if (tensorflow_result := cast_with_tensorflow(values, target, truncate)) is None:
            continue
        actual = client.cast(values, target, truncate=truncate, overflow="wrap")
        assert actual.dtype == tensorflow_result.dtype
        differs = ~compare_components(actual, tensorflow_result)
        if differs.any():
            differs &= ~mask_documented_differences(
                client, values, source, target, truncate, tensorflow_result
            )
        if len(indices := np.flatnonzero(differs.any(axis=1))):
            examples = [(values[i], actual[i], tensorflow_result[i]) for i in indices[:3]]
            unexplained[target] = (
                f"{len(indices)} values; (inputs, actual, tensorflow_result): {examples}"
            )
    assert not unexplained


def parse_hex(bits, name):
    return np.frombuffer(bytes.fromhex(bits)[::-1], name)


@pytest.mark.parametrize(
    ("source", "value", "target", "truncate", "tensorflow_result", "actual"),
    [
        # TensorFlow rounds twice, through float.
        ("float64", "3ff0020000001000", "float16", False, "3c00", "3c01"),
        ("float64", "3ff0100000001000", "bfloat16", False, "3f80", "3f81"),
        ("int32", "01010001", "bfloat16", False, "4b80", "4b81"),
        # TensorFlow flushes subnormals, and rounds them when told to truncate.
        ("float32", "00400000", "float64", False, "0000000000000000", "3800000000000000"),
        ("float32", "00400000", "bool", False, "00", "01"),
        ("float32", "33e00000", "float16", True, "0002", "0001"),
        ("float64", "3800000000000000", "float32", False, "00000000", "00400000"),
        ("float32", "3b600000", "float8_e4m3fn", True, "02", "01"),
        # TensorFlow truncates 3.0 to 2.0.
        ("float64", "4008000000000000", "complex64", True, "0000000040000000", "0000000040400000"),
        # TensorFlow ignores `truncate` in these casts to bfloat16.
        ("float64", "3f847ae147ae147b", "bfloat16", True, "3c24", "3c23"),
        ("float16", "211f", "bfloat16", True, "3c24", "3c23"),
        ("complex64", "000000003c23d70a", "bfloat16", True, "3c24", "3c23"),
        ("complex128", "00000000000000003f847ae147ae147b", "bfloat16", True, "3c24", "3c23"),
        # TensorFlow casts 1j to false.
        ("complex64", "3f80000000000000", "bool", False, "00", "01"),
    ],
)
def test_documented_cast_difference(
    client, source, value, target, truncate, tensorflow_result, actual
):
    value = parse_hex(value, source)
    assert_identical(
        cast_with_tensorflow(value, target, truncate), parse_hex(tensorflow_result, target)
    )
    result = client.cast(value, target, truncate=truncate, overflow="wrap")
    assert_identical(result, parse_hex(actual, target))


@pytest.mark.parametrize("value", [np.nan, np.inf, 2.0**31, -(2.0**32)])
def test_wrap_refuses_a_float_that_fits_no_integer(client, value):
    with pytest.raises(tilecast.OutOfRangeError):
        client.cast(np.float32(value), "int32", overflow="wrap")


TILES = [
    ((), ()),
    ((5,), (3,)),
    ((2, 3), (2, 2)),
    ((2, 2), (0, 3)),
    ((3, 1, 2), (1, 7, 5)),
    ((2, 1, 3, 1, 2, 2), (2, 3, 1, 2, 1, 3)),
    ((1, 1, 2, 1, 1, 2, 1, 2, 1), (2, 1, 1, 2, 1, 2, 1, 1, 3)),
    ((64, 33), (30, 21)),
]
NOT_TILED_BY_TENSORFLOW = [
    name for name in NUMERIC if name.startswith(("q", "float8", "uint16")) or name.endswith("int4")
]


@pytest.mark.parametrize("name", [*NUMERIC, "string"])
def test_tile_equals_tensorflows(client, name):
    for shape, multiples in TILES:
        values = make_random_array(name, shape)
        actual = client.tile(values, multiples)
        assert_identical(actual, np.tile(values, multiples))
        if name not in NOT_TILED_BY_TENSORFLOW:
            multiples = tf.constant(multiples, tf.int64)
            tensorflow_result = tf.raw_ops.Tile(input=to_tensorflow(values), multiples=multiples)
            assert_identical(actual, np.asarray(tensorflow_result.numpy(), values.dtype))


@pytest.mark.parametrize("name", NOT_TILED_BY_TENSORFLOW)
def test_tensorflow_cannot_tile(name):
    with pytest.raises((tf.errors.UnimplementedError, tf.errors.NotFoundError)):
        tf.raw_ops.Tile(input=to_tensorflow(make_random_array(name, (2,))), multiples=[2])


def test_size_overflow_is_rejected_where_tensorflow_wraps(client):
    multiples = [2**62 + 2]
    assert tf.raw_ops.Tile(input=[1, 2, 3, 4], multiples=np.array(multiples)).shape == [8]
    with pytest.raises(tilecast.InvalidArgumentError):
        client.tile([1, 2, 3, 4], multiples)
