"""The Python client when the server is unreachable, slow, restarted or disconnected."""

import gc
import itertools
import threading
import time

import grpc
import numpy as np
import pytest

import tilecast
from samples import assert_identical
from servers import Server
from tilecast import Tile

MULTI_CHUNK = np.arange(350_000)
UPLOAD = np.arange(2_000_000)


@pytest.fixture
def socket_address(tmp_path_factory):
    return f"unix:{tmp_path_factory.mktemp('s')}/socket"


def test_unavailable_error_names_the_address(socket_address):
    with (
        tilecast.Client(socket_address, retries=1) as client,
        pytest.raises(tilecast.UnavailableError, match=f"server at {socket_address} is unavail"),
    ):
        client.tile([1], [2])


def test_retries_end_at_the_timeout(socket_address):
    with (
        tilecast.Client(socket_address, timeout=0.3, retries=10**6) as client,
        pytest.raises((tilecast.UnavailableError, tilecast.DeadlineExceededError)),
    ):
        client.list_specs()


def test_call_is_retried_across_a_restart():
    with Server() as first, tilecast.Client(first.address, retries=20) as client:
        assert client.tile([1], [2]).tolist() == [1, 1]
        first.kill()
        started = []
        restart = threading.Timer(0.2, lambda: started.append(Server(listen=first.address)))
        restart.start()
        try:
            assert_identical(client.transform(UPLOAD).array, UPLOAD)
        finally:
            restart.join()
            started[0].kill()


@pytest.mark.parametrize("values", [MULTI_CHUNK, UPLOAD], ids=["transform", "upload"])
def test_interrupted_call_is_retried(proxy, proxied_client, values):
    proxy.fail_calls(call_count=2, reply_count=1)
    assert_identical(proxied_client.transform(values).array, values)
    assert len(proxy.called_methods) == 3


def test_call_cancelled_by_the_server_is_retried(proxy, proxied_client):
    proxy.fail_calls(call_count=1, code=grpc.StatusCode.CANCELLED)
    assert proxied_client.tile([1], [2]).tolist() == [1, 1]


def test_stream_reset_by_a_proxy_is_retried(proxy, proxied_client):
    proxy.fail_calls(
        call_count=1, code=grpc.StatusCode.INTERNAL, message="Received RST_STREAM with error code 2"
    )
    assert proxied_client.tile([1], [2]).tolist() == [1, 1]


def test_call_cancelled_by_close_is_not_retried(proxy, proxied_client):
    proxy.intercept = lambda replies, context: proxied_client.close() or replies
    with pytest.raises(tilecast.Error) as caught:
        list(proxied_client.chunks([1]))
    assert caught.value.code is grpc.StatusCode.CANCELLED


def test_retries_are_bounded(proxy, proxied_client):
    proxy.fail_calls(call_count=3)
    with pytest.raises(tilecast.UnavailableError, match="injected failure"):
        proxied_client.tile([1], [2])
    assert len(proxy.called_methods) == 3


def test_chunks_is_retried_before_the_first_chunk(proxy, proxied_client):
    proxy.fail_calls(call_count=1)
    assert [chunk.values.tolist() for chunk in proxied_client.chunks([1], Tile([2]))] == [[1, 1]]


def test_chunks_are_never_yielded_twice(proxy, proxied_client):
    proxy.fail_calls(call_count=1, reply_count=1)
    chunks = proxied_client.chunks(MULTI_CHUNK)
    assert next(chunks).offset == 0
    with pytest.raises(tilecast.UnavailableError):
        next(chunks)


def test_delete_is_not_retried(proxy, proxied_client):
    proxy.fail_calls(call_count=1)
    assert proxied_client.register_spec(tilecast.Spec("a", "bool", ())).version == 1
    proxy.fail_calls(call_count=100)
    with pytest.raises(tilecast.UnavailableError):
        proxied_client.delete_spec("a")
    assert proxy.called_methods == ["RegisterSpec", "RegisterSpec", "DeleteSpec"]


def test_lost_delete_reply_does_not_delete_a_later_registration(client, proxy, proxied_client):
    spec = tilecast.Spec("a", "bool", ())
    client.register_spec(spec)

    def register_and_drop_reply(replies, context):
        list(replies)
        client.register_spec(spec)
        context.abort(grpc.StatusCode.UNAVAILABLE, "the reply was lost")

    proxy.intercept = register_and_drop_reply
    with pytest.raises(tilecast.UnavailableError):
        proxied_client.delete_spec("a")
    assert client.get_spec("a").version == 2


def test_closed_client_rejects_calls(client):
    client.close()
    with pytest.raises(tilecast.InvalidArgumentError, match="closed"):
        client.list_specs()


@pytest.mark.parametrize("values", [[1], UPLOAD], ids=["transform", "upload"])
def test_stalled_call_exceeds_its_deadline(proxy, proxied_client, values):
    def stall_call(replies, context):
        ended = threading.Event()
        if context.add_callback(ended.set):
            ended.wait(30)
        return ()

    proxy.intercept = stall_call
    with pytest.raises(tilecast.DeadlineExceededError):
        proxied_client.transform(values, timeout=0.2)


@pytest.mark.parametrize(
    "corrupt_replies",
    [
        pytest.param(lambda replies: [], id="nothing"),
        pytest.param(lambda replies: replies[:-1], id="no-last"),
        pytest.param(lambda replies: replies[1:], id="no-first"),
        pytest.param(lambda replies: replies[:1] + replies[2:], id="gap"),
        pytest.param(lambda replies: replies[:1] + replies, id="repeat"),
        pytest.param(lambda replies: replies + replies[-1:], id="after-last"),
    ],
)
def test_incomplete_result_is_an_error(proxy, proxied_client, corrupt_replies):
    proxy.intercept = lambda replies, context: corrupt_replies(list(replies))
    with pytest.raises(tilecast.IncompleteResultError):
        proxied_client.transform(MULTI_CHUNK)
    with pytest.raises(tilecast.IncompleteResultError):
        list(proxied_client.chunks(MULTI_CHUNK))


def test_missing_validation_result_is_an_error(client, proxy, proxied_client):
    client.register_spec(tilecast.Spec("any", "int64", None))
    proxy.intercept = lambda replies, context: ()
    with pytest.raises(tilecast.IncompleteResultError):
        proxied_client.validate(UPLOAD, "any")


def test_closing_chunks_cancels_the_call(proxy, proxied_client):
    ended = threading.Event()
    proxy.intercept = lambda replies, context: context.add_callback(ended.set) and replies
    chunks = proxied_client.chunks([1], Tile([10**8]))
    assert len(list(itertools.islice(chunks, 2))) == 2
    chunks.close()
    assert ended.wait(30)


def test_abandoned_chunks_are_freed(client):
    def count_open_calls():
        gc.collect()
        return sum(type(each).__name__ == "_CallState" for each in gc.get_objects())

    iterators = [client.chunks([1], Tile([10**7])) for _ in range(10)]
    assert [next(chunks).offset for chunks in iterators] == [0] * 10
    before = count_open_calls()
    del iterators
    deadline = time.monotonic() + 30
    while count_open_calls() > before - 10:
        assert time.monotonic() < deadline
