"""The Python client in child processes."""

import copy
import functools
import itertools
import multiprocessing
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tilecast

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

UPLOAD = np.arange(1 << 19)


def call_unary(client):
    assert client.list_specs() == []


def call_transform(client):
    assert client.tile([1], [2]).tolist() == [1, 1]


def call_upload(client):
    assert np.array_equal(client.transform(UPLOAD).array, UPLOAD)


def call_batch(client):
    assert [result.array for result in client.batch(range(100))] == list(range(100))


CALLS = [call_unary, call_transform, call_upload, call_batch]


def make_all_calls_and_close(client):
    with client:
        for call in CALLS:
            call(client)


def run_in_forked_child(function, *arguments):
    child = multiprocessing.get_context("fork").Process(target=function, args=arguments)
    child.start()
    child.join(120)
    exit_code = child.exitcode
    child.kill()
    assert exit_code == 0


def test_fork_while_other_threads_are_in_calls(client):
    done = threading.Event()

    def repeat_call(call):
        while not done.is_set():
            call(client)

    with ThreadPoolExecutor(len(CALLS)) as pool:
        futures = [pool.submit(repeat_call, call) for call in CALLS]
        try:
            for _ in range(25):
                run_in_forked_child(make_all_calls_and_close, client)
        finally:
            done.set()
    for future in futures:
        future.result()


@pytest.mark.parametrize("method", ["chunks", "batch"])
def test_started_iterator_continues_only_in_the_parent(client, method):
    if method == "chunks":
        iterator = client.chunks([1], tilecast.Tile([10**7]))
    else:
        iterator = client.batch(itertools.repeat(UPLOAD[:1000], 2000))
    next(iterator)

    def resume_iterator():
        with pytest.raises(tilecast.InvalidArgumentError, match="forked child"):
            next(iterator)
        make_all_calls_and_close(client)

    run_in_forked_child(resume_iterator)
    assert sum(1 for _ in iterator) > 10


@pytest.mark.parametrize("size", [1000, 500_000], ids=["transform", "upload"])
def test_chunks_resume_after_each_fork(client, size):
    values, received = np.arange(size), []
    for chunk in client.chunks(values, tilecast.Tile([1_000_000 // size])):
        assert chunk.offset == sum(map(len, received))
        received.append(chunk.values)
        run_in_forked_child(call_transform, client)
    assert np.array_equal(np.concatenate(received), np.tile(values, 1_000_000 // size))


def test_chunks_do_not_resume_with_another_spec_version(client):
    client.register_spec(tilecast.Spec("a", "int64", None))
    chunks = client.chunks([1], tilecast.Tile([10**7]), spec="a")
    next(chunks)
    client.register_spec(tilecast.Spec("a", "int64", [1]))
    run_in_forked_child(call_transform, client)
    with pytest.raises(tilecast.UnavailableError, match="spec has changed"):
        list(chunks)


def test_fork_repeats_a_stalled_call_without_using_a_retry(proxy):
    started = threading.Event()

    def stall_first_call(replies, context):
        cancelled = threading.Event()
        if not started.is_set() and context.add_callback(cancelled.set):
            started.set()
            cancelled.wait(120)
        return replies

    proxy.intercept = stall_first_call
    script = """if True:
        import os, sys, tilecast, concurrent.futures
        client = tilecast.Client(sys.argv[1], retries=0, timeout=60)
        future = concurrent.futures.ThreadPoolExecutor().submit(client.tile, [1], [2])
        sys.stdin.read()
        if os.fork() == 0:
            os._exit(client.tile([1], [3]).size)
        print(os.waitstatus_to_exitcode(os.wait()[1]), future.result())
    """
    command = [sys.executable, "-c", script, proxy.address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert started.wait(120)
        assert process.communicate(timeout=120)[0] == b"3 [1 1]\n"


@pytest.mark.parametrize("method", ["transform", "batch", "chunks"])
def test_repeated_forks_do_not_starve_a_slow_call(proxy, method):
    def delay_replies(replies, context):
        for reply in replies:
            time.sleep(0.5)  # The call exceeds the initial grace period.
            yield reply

    proxy.intercept = delay_replies
    script = """if True:
        import os, sys, numpy, tilecast, concurrent.futures
        client = tilecast.Client(sys.argv[1], retries=0, timeout=60)
        tensor, op = numpy.uint8([1]), tilecast.Tile([3 << 20])
        calls = {
            "transform": lambda: client.transform(tensor, op).array.sum(),
            "batch": lambda: next(client.batch([tensor], op)).array.sum(),
            "chunks": lambda: sum(chunk.values.sum() for chunk in client.chunks(tensor, op)),
        }
        future = concurrent.futures.ThreadPoolExecutor().submit(calls[sys.argv[2]])
        while concurrent.futures.wait([future], timeout=0.1).not_done:
            if os.fork() == 0:
                os._exit(0)
            os.wait()
        print(future.result())
    """
    command = [sys.executable, "-c", script, proxy.address, method]
    assert int(subprocess.check_output(command, timeout=120)) == 3 << 20
    assert len(proxy.called_methods) > 1


def test_forked_child_finalizes_with_an_inherited_stream(server):
    script = """if True:
        import os, signal, tilecast
        client = tilecast.Client(timeout=60)
        chunks = client.chunks([1], tilecast.Tile([10**7]))
        next(chunks)
        if os.fork() == 0:
            signal.alarm(60)
            print(client.tile([1], [2]))
        else:
            print(os.wait()[1], list(chunks)[-1].last)
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[1 1]\n0 True\n"


@pytest.mark.parametrize("start_method", ["fork", "forkserver", "spawn"])
def test_multiprocessing_pool(client, start_method):
    call_transform(client)
    with multiprocessing.get_context(start_method).Pool(2) as pool:
        cast = functools.partial(client.cast, dtype="int8")
        assert pool.map_async(cast, range(20)).get(120) == list(range(20))
        with pytest.raises(tilecast.OutOfRangeError) as caught:
            pool.apply_async(cast, [300]).get(120)
    assert caught.value.report.violations[0].actual == "300"
    call_transform(client)


def test_pickle_keeps_the_address_and_retries(proxy, monkeypatch):
    monkeypatch.setenv("TILECAST_SERVER", proxy.address)
    pickled = pickle.dumps(tilecast.Client(retries=1))
    monkeypatch.setenv("TILECAST_SERVER", "unix:unused")
    proxy.fail_calls(call_count=100)
    with pickle.loads(pickled) as client, pytest.raises(tilecast.UnavailableError):
        client.list_specs()
    assert len(proxy.called_methods) == 2


def test_copy_has_its_own_connection(client):
    call_transform(client)
    make_all_calls_and_close(copy.deepcopy(client))
    call_transform(client)
