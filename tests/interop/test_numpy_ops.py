"""Compares the ops with NumPy's, bit for bit apart from NaN payloads, through every call."""

import numpy as np
import pytest

import tilecast
from numpy_model import ARITHMETIC_OPS, Overflow, make_shape, make_steps, make_values, run_steps
from samples import (
    ARITHMETIC_FLOATS,
    NUMERIC,
    assert_identical,
    assert_identical_except_nan,
    make_samples,
    to_numpy_dtype,
)

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")

DTYPE_NAMES = [*NUMERIC, "string", *ARITHMETIC_FLOATS * 6, *["uint8"] * 4]
UPLOAD_BYTES = 3 << 20


def call_transform(client, values, ops):
    try:
        return client.transform(values, *ops).array
    except tilecast.OutOfRangeError as error:
        return error


def call_chunks(client, values, ops):
    try:
        chunks = list(client.chunks(values, *ops))
    except tilecast.OutOfRangeError as error:
        return error
    return np.concatenate([chunk.values for chunk in chunks]).reshape(chunks[0].shape)


def call_batch(client, tensors, ops):
    return [getattr(outcome, "array", outcome) for outcome in client.batch(tensors, *ops)]


def assert_outcome(actual, expected, steps):
    if isinstance(expected, Overflow):
        assert isinstance(actual, tilecast.OutOfRangeError), actual
        assert actual.report.stage is tilecast.Stage.OP
    elif isinstance(actual, Exception):
        raise actual
    elif all(step.is_layout for step in steps):
        assert_identical(actual, expected)
    else:
        assert_identical_except_nan(actual, expected)


def assert_check_outcome(client, values, ops, expected):
    if not isinstance(expected, Overflow):
        assert client.check(values, *ops) == expected.shape
        return
    with pytest.raises(tilecast.OutOfRangeError) as caught:
        client.check(values, *ops)
    report = caught.value.report
    assert (report.stage, report.op_index) == (tilecast.Stage.OP, expected.op_index)
    first_indices = np.unique(expected.flat_input_indices)[:10]
    assert [violation.index for violation in report.violations] == [
        np.unravel_index(index, values.shape) for index in first_indices
    ]
    if not any(isinstance(op, tilecast.Tile) for op in ops[: expected.op_index]):
        assert report.count == expected.flat_input_indices.size


def compare_random_case(client, rng, name, shape, batch_size):
    """Runs one random list of ops through each call. Returns whether it has a result."""
    tensors = [make_values(rng, name, shape) for _ in range(batch_size)]
    steps = make_steps(rng, tensors[0])
    ops = [step.op for step in steps]
    expected = [run_steps(steps, tensor) for tensor in tensors]
    try:
        for call in (call_transform, call_chunks):
            assert_outcome(call(client, tensors[0], ops), expected[0], steps)
        for actual, each_expected in zip(call_batch(client, tensors, ops), expected, strict=True):
            assert_outcome(actual, each_expected, steps)
        assert_check_outcome(client, tensors[0], ops, expected[0])
    except BaseException as error:
        error.add_note(f"dtype {name}, shape {shape}, ops {ops}")
        raise
    return not isinstance(expected[0], Overflow)


@pytest.mark.parametrize("seed", range(20))
def test_random_ops_on_small_tensors(client, seed):
    rng, result_count = np.random.default_rng([0, seed]), 0
    for _ in range(60):
        shapes = [(), (2, 0, 3), make_shape(rng, int(2 ** rng.uniform(0, 12)))]
        shape = shapes[rng.choice(3, p=[0.04, 0.02, 0.94])]
        result_count += compare_random_case(client, rng, str(rng.choice(DTYPE_NAMES)), shape, 4)
    assert result_count > 40


@pytest.mark.parametrize("seed", range(10))
def test_random_ops_on_tensors_of_many_blocks(client, seed):
    rng = np.random.default_rng([1, seed])
    for _ in range(8):
        shape = make_shape(rng, int(2 ** rng.uniform(13, 18)))
        compare_random_case(client, rng, str(rng.choice(DTYPE_NAMES)), shape, 2)


@pytest.mark.parametrize("seed", range(10))
def test_random_ops_on_uploads(client, seed):
    rng = np.random.default_rng([2, seed])
    for _ in range(4):
        name = str(rng.choice(DTYPE_NAMES))
        element_bytes = 40 if name == "string" else to_numpy_dtype(name).itemsize
        shape = make_shape(rng, int(UPLOAD_BYTES * rng.uniform(1.05, 1.5) / element_bytes))
        compare_random_case(client, rng, name, shape, 1)


@pytest.mark.parametrize("name", ARITHMETIC_FLOATS)
@pytest.mark.parametrize("op_class", ARITHMETIC_OPS)
def test_arithmetic_on_edge_values(client, op_class, name):
    samples, rng = make_samples(name), np.random.default_rng(0)
    valid_operands = samples[np.isfinite(samples) & (samples != 0)]
    vector = rng.choice(valid_operands, samples.size)
    for operand in [vector, *np.array([255, 0.229, -3], name), *vector[:8]]:
        expected = ARITHMETIC_OPS[op_class](samples, operand)
        is_kept = ~(np.isfinite(samples) & np.isinf(expected))
        op = op_class(operand[is_kept] if operand.ndim else operand)
        assert_identical_except_nan(client.transform(samples[is_kept], op).array, expected[is_kept])


def test_operand_is_rounded_once(client):
    operand = 1 + 2.0**-8 + 2.0**-40  # Rounding to float32 first makes it a tie.
    zero = np.zeros((), "bfloat16")
    assert client.transform(zero, tilecast.Add(operand)).array == 1 + 2.0**-7


@pytest.mark.parametrize("image_count", [1, 32], ids=["transform", "upload"])
def test_image_pipeline(client, image_count):
    images = np.random.default_rng(0).integers(256, size=(image_count, 256, 256, 3), dtype=np.uint8)
    mean, std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    result = client.transform(
        images,
        tilecast.Slice([0, 16, 16, 0], [-1, 224, 224, -1]),
        tilecast.Reverse([-1]),
        tilecast.Cast("float32"),
        tilecast.Divide(255),
        tilecast.Subtract(mean),
        tilecast.Divide(std),
        tilecast.Transpose([0, 3, 1, 2]),
    )
    scaled = images[:, 16:240, 16:240, ::-1].astype(np.float32) / 255
    expected = (scaled - np.float32(mean)) / np.float32(std)
    assert_identical(result.array, expected.transpose(0, 3, 1, 2))


@pytest.mark.parametrize("name", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    ("minimum", "maximum", "is_scalar_pair"),
    [(0, 1, True), ([0] * 64, [1] * 64, False), (0, None, False)],
    ids=["scalars", "arrays", "one-sided"],
)
def test_clip_keeps_a_zero_that_equals_a_bound(client, name, minimum, maximum, is_scalar_pair):
    zeros = np.full(64, -0.0, name)
    assert_identical(client.transform(zeros, tilecast.Clip(minimum, maximum)).array, zeros)

    bounds = (bound if bound is None else np.array(bound, name) for bound in (minimum, maximum))
    numpy_keeps_element = is_scalar_pair or name == "float16"
    assert_identical(np.clip(zeros, *bounds), zeros if numpy_keeps_element else -zeros)
