"""The Python client's tensor inputs and results."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import tilecast
from samples import assert_identical, make_random_array
from tilecast import Cast, Tile

SMALL, LARGE = (6, 10), (1500, 3002)  # The second is uploaded in every dtype.


@pytest.mark.parametrize("shape", [(), (0, 3), SMALL, (300, 200), LARGE], ids=str)
@pytest.mark.parametrize("name", ["float32", "bfloat16", "complex128", "int4", "qint16", "bool"])
def test_array_round_trip(client, name, shape):
    values = make_random_array(name, shape)
    result = client.transform(values).array
    assert_identical(result, values)
    assert result.flags.writeable
    assert result.flags.owndata


@pytest.mark.parametrize("shape", [SMALL, LARGE], ids=["small", "large"])
@pytest.mark.parametrize(
    "layout",
    [
        pytest.param(np.transpose, id="transposed"),
        pytest.param(lambda a: a[::-1, ::2], id="strided"),
        pytest.param(lambda a: a.ravel()[::2], id="strided-1d"),
        pytest.param(lambda a: np.broadcast_to(a[:1, :1], a.shape), id="broadcast"),
        pytest.param(lambda a: a.astype(">f4"), id="big-endian"),
        pytest.param(lambda a: a.astype(">c8").T, id="big-endian-transposed"),
        pytest.param(lambda a: a.astype(ml_dtypes.bfloat16).T, id="bfloat16-transposed"),
        pytest.param(
            lambda a: np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1), id="unaligned"
        ),
    ],
)
def test_any_memory_layout(client, layout, shape):
    values = layout(np.random.default_rng(0).random(shape, np.float32))
    expected = values.astype(values.dtype.newbyteorder("="), order="C")
    assert_identical(client.transform(values).array, expected)


def test_many_strings_and_one_long_one(client):
    values = make_random_array("string", (200_000,))
    values[7] = b"x" * (3 << 20)
    assert_identical(client.tile(values, [2]), np.tile(values, 2))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda client: client.cast([1], "flaot"), "'flaot' is not a dtype"),
        (lambda client: client.cast([1], None), "None is not a dtype"),
        (lambda client: client.cast([1], "int8", overflow="clamp"), "saturate"),
        (lambda client: client.tile([1], 2), "expected a list of integers"),
        (lambda client: client.tile([1], [1.5]), "expected a list of integers"),
        (lambda client: client.tile([1], [2**63]), "9223372036854775808"),
        (lambda client: client.transform([1], "float16"), "expected an op"),
        (lambda client: client.transform([1], [Tile([2])]), "expected an op"),
        (lambda client: client.tile([1], [2], spec=tilecast.Spec("a", int, [1])), "SpecRef"),
        (lambda client: client.register_spec("name"), "spec has type str"),
    ],
)
def test_invalid_arguments(client, call, cause):
    with pytest.raises(tilecast.InvalidArgumentError, match=cause):
        call(client)


def test_ops_apply_in_order(client):
    ops = Cast("int8", overflow="saturate"), Tile(np.array([2])), Cast("bfloat16")
    assert client.transform([1.9, 300.0], *ops).array.tolist() == [1, 127, 1, 127]


def test_method_is_selected_by_size(proxy, proxied_client):
    for size in (3 << 20, (3 << 20) + 1):
        assert proxied_client.transform(np.zeros(size, np.uint8)).array.size == size
    assert proxy.called_methods == ["Transform", "TransformUpload"]


def test_chunks_concatenate_to_the_result(client):
    values = make_random_array("int32", (100, 70))
    chunks = list(client.chunks(values, Tile([20, 10])))
    assert [chunk.last for chunk in chunks] == [False] * (len(chunks) - 1) + [True]
    assert {chunk.shape for chunk in chunks} == {(2000, 700)}
    assert chunks[1].offset == len(chunks[0].values)
    assert chunks[0].values.flags.writeable
    joined = np.concatenate([chunk.values for chunk in chunks])
    assert_identical(joined, np.tile(values, [20, 10]).ravel())


def test_chunks_stream_in_constant_memory(client):
    values = np.broadcast_to(np.arange(1024, dtype=">f4"), (32 << 10, 1024))  # 128 MiB.
    tracemalloc.start()
    received = sum(len(chunk.values) for chunk in client.chunks(values, Cast("float64")))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert received == values.size
    assert peak < 24 << 20


def test_threads_share_a_client(client):
    def cast_array(number):
        values = np.full(10 ** (number % 7), number)
        assert_identical(client.cast(values, "int16"), values.astype(np.int16))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(cast_array, range(100)))
