"""The registry, verdicts and typed errors, from Python."""

import pickle

import numpy as np
import pytest

import tilecast
from samples import assert_identical
from tilecast import Cast, Kind, Report, Spec, SpecRef, Stage, Tile, Violation, _schemas

ACTION = Spec("action", "int32", [1, 3], minimum=[1, 1, 0], maximum=[5, 5, 1])


def test_register_get_list_delete(client):
    summary = client.register_spec(ACTION)
    assert summary == tilecast.SpecSummary("action", 1, np.dtype("int32"), (1, 3))
    assert client.register_spec(Spec("action", "half", [None, -1], maximum=0.5)).version == 2

    first, latest = client.get_spec("action", 1), client.get_spec("action")
    assert_identical(first.minimum, np.int32([1, 1, 0]))
    assert (latest.version, latest.shape, latest.minimum) == (2, (None, None), None)
    assert_identical(latest.maximum, np.array(0.5, np.float16))
    assert client.register_spec(latest).version == 2

    client.delete_spec("action")
    assert client.list_specs() == []
    with pytest.raises(tilecast.NotFoundError, match="action"):
        client.get_spec("action")


def test_scalar_shape_differs_from_unknown_rank(client):
    client.register_spec(Spec("scalar", "int64", ()))
    client.register_spec(Spec("any", "int64", None))
    assert [spec.shape for spec in client.list_specs()] == [None, ()]
    assert client.validate([1], "any")
    assert not client.validate([1], "scalar")


def test_list_specs_reads_all_pages(client):
    names = [f"spec/{number:03}" for number in range(205)]
    for name in names:
        client.register_spec(ACTION, name=name)
    assert [spec.name for spec in client.list_specs()] == names


def test_error_has_a_report(client):
    client.register_spec(ACTION)
    with pytest.raises(tilecast.OutOfRangeError, match=r"\[0, 2\] is 2, above") as caught:
        client.cast(np.int32([[1, 1, 2]]), "int8", spec="action")
    violation = Violation(Kind.ABOVE_MAXIMUM, (0, 2), actual="2", expected="1")
    report = Report(1, (violation,), Stage.INPUT_SPEC, SpecRef("action", 1), op_index=None)
    assert caught.value.report == report
    assert pickle.loads(pickle.dumps(caught.value)).report == report


def test_result_has_the_checked_spec_versions(client):
    client.register_spec(ACTION)
    for size in (1, 2):
        client.register_spec(Spec("wide", "int32", [None, 3 * size]))
    result = client.transform(
        np.int32([[1, 1, 1]]), Tile([1, 2]), spec="action", output_spec="wide"
    )
    assert (result.input_spec_version, result.output_spec_version) == (1, 2)


@pytest.mark.parametrize("row_count", [10, 1_000_000], ids=["small", "large"])
def test_verdict_is_independent_of_tensor_size(client, row_count):
    client.register_spec(Spec("unit", "float32", [2], minimum=-1, maximum=1))
    spec = SpecRef("unit", batch_dims=1)
    values = np.zeros((row_count, 2), np.float32)
    assert client.validate(values, spec) == tilecast.Verdict(True, 1)

    values[0, 1], values[-1] = np.nan, -2
    verdict = client.validate(values, spec)
    assert (bool(verdict), verdict.spec_version, verdict.report.count) == (False, 1, 3)
    assert [(each.kind, each.index) for each in verdict.report.violations] == [
        (Kind.NAN, (0, 1)),
        (Kind.BELOW_MINIMUM, (row_count - 1, 0)),
        (Kind.BELOW_MINIMUM, (row_count - 1, 1)),
    ]
    assert client.validate(values.astype(float), spec).report.violations[0].kind is Kind.DTYPE
    assert client.validate(values, "unit").report.violations[0].kind is Kind.SHAPE
    with pytest.raises(tilecast.NotFoundError):
        client.validate(values, "missing")
    with pytest.raises(tilecast.InvalidArgumentError):
        client.validate(values, None)


def test_check_runs_the_ops_without_a_result(client):
    assert client.check([[1, 2]], Tile([1000, 3]), Cast("int8")) == (1000, 6)
    with pytest.raises(tilecast.OutOfRangeError) as caught:
        client.check([1, 300, 400], Cast("int16"), Cast("int8"))
    report = caught.value.report
    assert (report.stage, report.op_index, report.count, report.spec) == (Stage.CAST, 1, 2, None)


def test_errors_are_typed(client):
    with pytest.raises(tilecast.InvalidArgumentError):
        client.tile(5, [0])
    with pytest.raises(tilecast.UnimplementedError):
        client.cast(["a"], "int32")
    with pytest.raises(tilecast.ResourceExhaustedError):
        client.register_spec(ACTION, name="long" * 1000)


@pytest.mark.parametrize("enum", [Kind, Stage])
def test_enums_match_the_schema(enum):
    values = _schemas.pool.FindEnumTypeByName(f"tilecast.v1.{enum.__name__}").values
    assert {f"{enum.__name__.upper()}_{each.name}": each.value for each in enum} == {
        value.name: value.number for value in values
    }
