"""The dtype names that the Python client accepts."""

import re
import subprocess

import numpy as np
import pytest

import tilecast
from samples import NUMERIC
from servers import ROOT
from tilecast import _dtypes, _schemas


@pytest.mark.parametrize(
    "dtype", ["float16", "half", "DT_HALF", "Half", "fp16", "tf.f16", np.half, np.dtype(">f2")]
)
def test_float16_aliases(client, dtype):
    assert client.cast([1.5], dtype).dtype == np.float16


def test_float_name_is_float32_and_float_type_is_float64(client):
    assert client.cast([1], "float").dtype == np.float32
    assert client.cast([1], float).dtype == np.float64


def test_list_of_fields_is_a_quantised_dtype(client):
    fields = [("qint8", "i1")]
    assert client.cast([1], fields).dtype == np.dtype(fields)
    assert client.register_spec(tilecast.Spec("a", fields, None)).dtype == np.dtype(fields)


@pytest.mark.parametrize(
    "dtype", [[], ["int8"], [("a", "i1")], {"a": 1}, ([],), np.zeros(2), np.floating, None]
)
def test_invalid_dtype_is_rejected(client, dtype):
    with pytest.raises(tilecast.InvalidArgumentError, match="dtype"):
        client.cast([1], dtype)


def test_every_dtype_is_a_cast_target(client):
    for name in NUMERIC:
        assert client.cast(client.cast([0, 1], name), "int32").tolist() == [0, 1]


def list_candidate_names():
    """Returns the names in both clients' tables, NumPy and the schema, with some prefixed."""
    command = ["git", "grep", "-l", '"bf16"', "--", "*.cc", ":!tests"]
    paths = subprocess.check_output(command, cwd=ROOT, text=True).split()
    assert paths
    source = "".join((ROOT / path).read_text() for path in paths)
    prefixes = {*re.findall(r'"([a-z]+[._])"', source), *_dtypes._PREFIXES, "mx.", "tf.dt_"}
    return {
        *re.findall(r'"([a-z][a-z0-9_]*)"', source),
        *_dtypes._NUMBERS_BY_NAME,
        *np.sctypeDict,
        *(value.name for value in _schemas.DataType.values),
        *(f"{prefix}half" for prefix in prefixes),
        " BF16 ",
    }


def test_python_and_command_line_accept_the_same_names(client):
    def register_from_python(name):
        try:
            return client.register_spec(tilecast.Spec("python", name, None)).dtype
        except tilecast.InvalidArgumentError:
            return None

    def register_from_command_line(name):
        command = [ROOT / "build/bin/tilecast", "spec", "register", "--name=cli", f"--dtype={name}"]
        result = subprocess.run([*command, "--shape=1"], capture_output=True, text=True)
        assert result.returncode == 0 or "dtype" in result.stderr, result.stderr
        return None if result.returncode else client.get_spec("cli").dtype

    names = list_candidate_names()
    python_dtypes = {name: str(register_from_python(name)) for name in names}
    assert python_dtypes == {name: str(register_from_command_line(name)) for name in names}
    assert python_dtypes["bf16"] == "bfloat16"
