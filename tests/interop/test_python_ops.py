"""The Python client's op classes. test_numpy_ops.py covers their results in depth."""

import dataclasses
import pickle
import re

import ml_dtypes
import numpy as np
import pytest

import tilecast
from samples import assert_identical
from servers import Server
from tilecast import (
    Add,
    Cast,
    Clip,
    Divide,
    Kind,
    Multiply,
    Reshape,
    Reverse,
    Slice,
    Spec,
    SpecRef,
    Stage,
    Subtract,
    Transpose,
    _schemas,
)


@pytest.mark.parametrize(
    ("op", "fields"),
    [
        (Add(1), {"add": {"values": [1]}}),
        (Subtract([0.1]), {"subtract": {"values": [0.1], "shape": [1]}}),
        (Multiply([[1], [2**60]]), {"multiply": {"values": [1, 2.0**60], "shape": [2, 1]}}),
        (
            Divide(np.array([[1, 2], [3, 4]], ">i2").T),
            {"divide": {"values": [1, 3, 2, 4], "shape": [2, 2]}},
        ),
        (Add(ml_dtypes.bfloat16(-0.0)), {"add": {"values": [-0.0]}}),
        (Clip(minimum=0), {"clip": {"minimum": {"values": [0]}}}),
        (Clip(maximum=np.inf), {"clip": {"maximum": {"values": [np.inf]}}}),
        (
            Clip(spec=SpecRef("a", 2, 1)),
            {"clip": {"spec": {"name": "a", "version": 2, "batch_dims": 1}}},
        ),
        (Transpose(np.array([1, 0])), {"transpose": {"perm": [1, 0]}}),
        (Reshape(()), {"reshape": {}}),
        (Slice(range(2), [3, -1]), {"slice": {"begin": [0, 1], "size": [3, -1]}}),
        (Reverse([-1]), {"reverse": {"axes": [-1]}}),
    ],
    ids=str,
)
def test_op_serialization(op, fields):
    assert op.serialized == _schemas.serialize(_schemas.TransformRequest, ops=[fields])
    assert pickle.loads(pickle.dumps(op)) == op


def test_op_is_an_immutable_value():
    mean = np.ones(2)
    op = Subtract(mean)
    mean[0] = 5
    assert op.operand.tolist() == [1, 1]
    assert len({op, Subtract([1, 1]), Add([1, 1]), Add(0.0), Add(-0.0)}) == 4
    with pytest.raises(dataclasses.FrozenInstanceError):
        op.operand = mean


@pytest.mark.parametrize(
    ("make_op", "message"),
    [
        (lambda: Add(2**53 + 1), f"operand: the value is {2**53 + 1}, which float64 cannot"),
        (lambda: Clip(maximum=np.uint64([1, 2**64 - 1])), f"maximum: element [1] is {2**64 - 1}"),
        (lambda: Clip(minimum=[-(2**53) - 1, 0.5]), "minimum: no dtype holds"),
        (lambda: Multiply(1j), "operand: the value is 1j"),
        (lambda: Divide("255"), "operand: expected numbers"),
        (lambda: Subtract([1, None]), "operand: element [1] is a missing value"),
        (lambda: Add([[1], [2, 3]]), "operand: the tensor is ragged"),
        (lambda: Clip(spec=Spec("a", "bool", ())), "spec has type Spec"),
        (lambda: Transpose(None), "perm is None; expected a list of integers"),
        (lambda: Slice([0], [1.5]), "size is [1.5]; expected a list of integers"),
        (lambda: Reverse([2**31]), f"reverse: Value out of range: {2**31}"),
    ],
)
def test_invalid_argument_is_rejected_at_construction(make_op, message):
    with pytest.raises(tilecast.InvalidArgumentError, match=re.escape(message)):
        make_op()


def test_arithmetic_overflow_report(client):
    ops = Cast("float16"), Transpose([1, 0]), Multiply(1000)
    with pytest.raises(tilecast.OutOfRangeError) as caught:
        client.check([[1, 100], [2, 3]], *ops)
    report = caught.value.report
    assert (report.stage, report.op_index, report.count, report.spec) == (Stage.OP, 2, 1, None)
    assert (report.violations[0].kind, report.violations[0].index) == (Kind.OVERFLOW, (0, 1))


def test_clip_to_spec(client):
    client.register_spec(Spec("unit", "float32", [2], minimum=[0, -1], maximum=1))
    ops = Cast("float32"), Clip(spec=SpecRef("unit", batch_dims=1))
    clipped, error = client.batch([[[-5, -5], [0.5, 5]], [[0, np.nan]]], *ops)
    assert_identical(clipped.array, np.float32([[0, -1], [0.5, 1]]))
    assert isinstance(error, tilecast.OutOfRangeError)
    report = error.report
    assert (report.stage, report.op_index, report.spec) == (Stage.OP, 1, SpecRef("unit", 1, 1))
    assert (report.violations[0].kind, report.violations[0].index) == (Kind.NAN, (0, 1))


def test_clip_to_spec_is_exact_above_2_to_the_53(client):
    client.register_spec(Spec("id", "int64", None, maximum=2**53 + 1))
    assert client.transform([2**62], Clip(spec="id")).array.tolist() == [2**53 + 1]


def test_large_operand_and_tensor_fit_the_smallest_message_limit():
    rng = np.random.default_rng(0)
    images, mean = rng.random((5, 224, 224, 3), np.float32), rng.random((224, 224, 3), np.float32)
    with Server("--max-message-size", "4MiB") as server, tilecast.Client(server.address) as client:
        assert_identical(client.transform(images, Subtract(mean)).array, images - mean)
        results = client.batch([*images, images], Subtract(mean))
        for result, tensor in zip(results, [*images, images], strict=True):
            assert_identical(result.array, tensor - mean)
