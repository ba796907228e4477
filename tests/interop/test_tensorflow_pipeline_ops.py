"""Compares the arithmetic, clip and layout ops with TensorFlow's, and pins each difference."""

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf

import tilecast
from numpy_model import (
    make_clip,
    make_reshape,
    make_reverse,
    make_shape,
    make_slice,
    make_transpose,
)
from samples import (
    ARITHMETIC_FLOATS,
    INTEGERS,
    NUMERIC,
    QUANTISED,
    assert_identical,
    assert_identical_except_nan,
    make_random_array,
    make_samples,
)
from tensorflow_arrays import to_tensorflow
from tilecast import Add, Clip, Divide, Multiply, Reshape, Reverse, Slice, Subtract, Transpose

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")

ARITHMETIC_OPS = {Add: tf.add, Subtract: tf.subtract, Multiply: tf.multiply, Divide: tf.divide}
LAYOUT_OPS = {Transpose: tf.transpose, Reshape: tf.reshape, Slice: tf.slice, Reverse: tf.reverse}

INT4S = ["int4", "uint4"]
FNUZ_FLOATS = [name for name in NUMERIC if name.endswith("fnuz")]
FLOAT8S = [name for name in NUMERIC if name.startswith("float8")]
UNSUPPORTED_DTYPES = {
    make_transpose: [*INT4S, *FNUZ_FLOATS, *QUANTISED],
    make_reshape: [],
    make_slice: [*INT4S, *FNUZ_FLOATS, "qint16", "quint16"],
    make_reverse: [*INT4S, *FLOAT8S, *QUANTISED],
}


def run_in_tensorflow(values, op):
    def convert_operand(operand, default=None):
        return to_tensorflow(np.asarray(default if operand is None else operand, values.dtype))

    tensor = to_tensorflow(values)
    if type(op) in ARITHMETIC_OPS:
        result = ARITHMETIC_OPS[type(op)](tensor, convert_operand(op.operand))
    elif type(op) in LAYOUT_OPS:
        arguments = [value for name, value in vars(op).items() if name != "serialized"]
        result = LAYOUT_OPS[type(op)](tensor, *(tf.constant(each, tf.int32) for each in arguments))
    else:
        limits = np.iinfo(values.dtype) if values.dtype.kind in "iu" else None
        minimum = convert_operand(op.minimum, limits.min if limits else -np.inf)
        maximum = convert_operand(op.maximum, limits.max if limits else np.inf)
        result = tf.clip_by_value(tensor, minimum, maximum)
    array = result.numpy()
    return (
        np.asarray(array, object)
        if values.dtype.hasobject
        else np.asarray(array).view(values.dtype)
    )


def mask_flushable(values):
    """Returns a mask of the elements that are subnormal, or that a subnormal can round to."""
    if values.dtype == np.float16:  # TensorFlow computes in float32, where none is subnormal.
        return np.zeros(values.shape, bool)
    return (values != 0) & (np.abs(values) <= ml_dtypes.finfo(values.dtype).smallest_normal)


@pytest.mark.parametrize("name", ARITHMETIC_FLOATS)
@pytest.mark.parametrize("op_class", ARITHMETIC_OPS)
def test_arithmetic_equals_tensorflows_except_for_subnormals(client, op_class, name):
    samples, rng = make_samples(name), np.random.default_rng(0)
    valid_operands = samples[np.isfinite(samples) & (samples != 0) & ~mask_flushable(samples)]
    for operand in [rng.choice(valid_operands, samples.size), *np.array([255, 0.229, -3], name)]:
        expected = run_in_tensorflow(samples, op_class(operand))
        is_kept = ~(np.isfinite(samples) & np.isinf(expected)) & ~mask_flushable(samples)
        op = op_class(operand[is_kept] if operand.ndim else operand)
        actual, expected = client.transform(samples[is_kept], op).array, expected[is_kept]
        is_flushed = mask_flushable(actual) & (expected == 0)
        assert_identical_except_nan(actual[~is_flushed], expected[~is_flushed])


@pytest.mark.parametrize(
    "name", [each for each in INTEGERS + ARITHMETIC_FLOATS if each not in INT4S]
)
def test_clip_equals_tensorflows_except_for_zeros_and_subnormals(client, name):
    rng = np.random.default_rng(0)
    for _ in range(30):
        values = make_random_array(name, make_shape(rng, 1000), rng)
        op = make_clip(rng, name, values.shape).op
        actual, expected = client.transform(values, op).array, run_in_tensorflow(values, op)
        is_compared = np.ones(values.shape, bool)
        if name in ARITHMETIC_FLOATS:
            is_compared = ~((expected == 0) & ((actual == 0) | mask_flushable(actual)))
        assert_identical_except_nan(actual[is_compared], expected[is_compared])


@pytest.mark.parametrize("make_step", UNSUPPORTED_DTYPES)
def test_layout_op_equals_tensorflows(client, make_step):
    rng = np.random.default_rng(0)
    for name in [*NUMERIC, "string"]:
        for _ in range(0 if name in UNSUPPORTED_DTYPES[make_step] else 10):
            values = make_random_array(name, make_shape(rng, 200), rng)
            op = make_step(rng, name, values.shape).op
            assert_identical(client.transform(values, op).array, run_in_tensorflow(values, op))


@pytest.mark.parametrize(
    ("op", "names"),
    [
        (Transpose([1, 0]), UNSUPPORTED_DTYPES[make_transpose]),
        (Slice([0, 1], [-1, 1]), UNSUPPORTED_DTYPES[make_slice]),
        (Reverse([1]), UNSUPPORTED_DTYPES[make_reverse]),
        (Clip(0, 1), [*INT4S, *FLOAT8S, *QUANTISED, "bool"]),
    ],
    ids=["transpose", "slice", "reverse", "clip"],
)
def test_dtypes_that_only_tilecast_supports(client, op, names):
    for name in names:
        values = make_random_array(name, (2, 3))
        assert client.transform(values, op).array.dtype == values.dtype
        with pytest.raises((tf.errors.NotFoundError, tf.errors.InvalidArgumentError)):
            run_in_tensorflow(values, op)


@pytest.mark.parametrize("op", [Slice([1] * 9, [1] * 9), Reverse([0, 8])], ids=["slice", "reverse"])
def test_only_tilecast_supports_rank_9(client, op):
    values = np.arange(2**9).reshape([2] * 9)
    assert client.transform(values, op).array.ndim == 9
    with pytest.raises(tf.errors.UnimplementedError):
        run_in_tensorflow(values, op)


@pytest.mark.parametrize("name", ["bfloat16", "float32", "float64"])
def test_tensorflow_flushes_subnormals(client, name):
    normal = np.full(64, ml_dtypes.finfo(name).smallest_normal)
    subnormal = normal / normal.dtype.type(2)
    for values, op, expected in [
        (normal, Divide(2), subnormal),
        (subnormal, Multiply(2), normal),
        (subnormal, Add(subnormal), normal),
        (normal, Subtract(normal * normal.dtype.type(1.5)), -subnormal),
        (np.zeros(64, name), Clip(subnormal, 1), subnormal),
    ]:
        assert_identical(client.transform(values, op).array, expected)
        assert not run_in_tensorflow(values, op).any()


@pytest.mark.parametrize("name", ["float32", "float64"])
def test_tensorflow_clips_a_zero_to_the_bounds_sign(client, name):
    zeros = np.full(64, -0.0, name)
    assert_identical(client.transform(zeros, Clip(0, 1)).array, zeros)
    assert_identical(run_in_tensorflow(zeros, Clip(0, 1)), -zeros)


@pytest.mark.parametrize(
    ("values", "op", "error_class", "tensorflow_result"),
    [
        (np.float16([60000]), Multiply(2), tilecast.OutOfRangeError, [np.inf]),
        (np.float32([1]), Divide(0), tilecast.InvalidArgumentError, [np.inf]),
        (np.float16([1]), Add(1e6), tilecast.InvalidArgumentError, [np.inf]),
        (np.int32([1]), Add(1), tilecast.InvalidArgumentError, [2]),
        (np.float32([1]), Add([1, 2]), tilecast.InvalidArgumentError, [2, 3]),
        (np.float32([0.5]), Clip(1, 0), tilecast.InvalidArgumentError, [1]),
        (np.float32([[1, 2]]), Transpose([-1, 0]), tilecast.InvalidArgumentError, [[1], [2]]),
        (np.empty((0, 3)), Reshape([0, -1]), tilecast.InvalidArgumentError, []),
    ],
    ids=[
        "overflow",
        "zero-divisor",
        "infinite-operand",
        "integer-arithmetic",
        "operand-grows-tensor",
        "minimum-above-maximum",
        "negative-perm",
        "ambiguous-reshape",
    ],
)
def test_only_tilecast_rejects(client, values, op, error_class, tensorflow_result):
    assert run_in_tensorflow(values, op).tolist() == tensorflow_result
    with pytest.raises(error_class):
        client.transform(values, op)
