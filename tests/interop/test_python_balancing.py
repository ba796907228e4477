"""The Python client with several replicas."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

import tilecast
from servers import Server

LONG_DRAIN_FLAGS = ("--drain-delay", "60s")


def start_named_server(name, *flags):
    """Starts a server whose only spec identifies it."""
    server = Server(*flags)
    with tilecast.Client(server.address) as client:
        client.register_spec(tilecast.Spec(name, "bool", ()))
    return server


def wait_until(predicate):
    deadline = time.monotonic() + 30
    while not predicate():
        assert time.monotonic() < deadline


def test_calls_are_balanced_and_skip_a_draining_replica():
    def get_responding_names():
        return {client.list_specs()[0].name for _ in range(10)}

    with (
        start_named_server("a", *LONG_DRAIN_FLAGS) as a,
        start_named_server("b") as b,
        tilecast.Client(f"ipv4:{a.address},{b.address}", retries=0) as client,
    ):
        wait_until(lambda: get_responding_names() == {"a", "b"})
        a.drain()
        wait_until(lambda: get_responding_names() == {"b"})


def test_proxy_is_used_while_one_backend_drains(client, proxy):
    client.register_spec(tilecast.Spec("a", "bool", ()))

    def is_draining():
        with tilecast.Client(proxy.address, retries=0) as client:
            try:
                client.tile([1], [2])
            except tilecast.UnavailableError as error:
                return "it is draining" in str(error)

    with Server(*LONG_DRAIN_FLAGS) as draining:
        proxy.health_target = draining.address
        draining.drain()
        wait_until(is_draining)
        with tilecast.Client(proxy.address) as client:
            assert client.tile([1], [2]).tolist() == [1, 1]
        with tilecast.Client(proxy.address) as client:
            client.delete_spec("a")  # A delete has no retries.


@pytest.mark.parametrize("stop_server", [Server.stop, Server.kill])
def test_replicas_restart_under_load(stop_server):
    done = threading.Event()

    def run_transforms(size):
        values = np.arange(size)
        while not done.is_set():
            assert np.array_equal(client.transform(values).array, values)

    def run_batches():
        while not done.is_set():
            assert [int(each.array) for each in client.batch(range(500))] == list(range(500))

    with ExitStack() as stack:
        servers = [stack.enter_context(Server()) for _ in range(3)]
        address = "ipv4:" + ",".join(server.address for server in servers)
        client = stack.enter_context(tilecast.Client(address, timeout=60))
        pool = stack.enter_context(ThreadPoolExecutor())
        stack.callback(done.set)
        futures = [
            pool.submit(run_transforms, 4),
            pool.submit(run_transforms, 1 << 19),
            pool.submit(run_batches),
        ]
        for server in servers:
            time.sleep(0.2)
            stop_server(server)
            stack.enter_context(Server(listen=server.address))
        done.set()
        for future in futures:
            future.result()
