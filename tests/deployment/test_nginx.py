"""docker/nginx.conf in front of replicas that are frozen, down or idle."""

import queue
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tilecast
from cluster import HOSTS
from load import make_bounded_spec
from processes import ROOT, wait_until

UPLOADED_TENSOR = np.ones(2 << 20, np.int32)  # Too large for a single request.


def fill_connection_pool(client, connection_count):
    """Makes nginx pool `connection_count` connections, by keeping that many calls open at once."""
    tile = tilecast.Tile([64 << 20])  # Far more than the buffers hold.
    results = [client.chunks(np.int8([1]), tile) for _ in range(connection_count)]
    for chunks in results:
        next(chunks)
    for chunks in results:
        for _ in chunks:
            pass


def has_unread_data(host, port):
    """Whether any TCP socket with this local address has bytes in its receive queue."""
    suffix = f"{socket.inet_aton(host)[::-1].hex()}:{port:04x}".upper()
    lines = [line for file in Path("/proc/net").glob("tcp*") for line in file.open()]
    rows = [line.split() for line in lines]
    return any(row[1].endswith(suffix) and not row[4].endswith(":00000000") for row in rows)


def open_batch(client):
    """Returns the input queue and the results of a batch stream that has delivered one result."""
    tensors = queue.SimpleQueue()
    results = client.batch(iter(tensors.get, None), tilecast.Tile([2]))
    tensors.put([1])
    assert next(results).array.tolist() == [1, 1]
    return tensors, results


def test_single_request_calls_to_a_frozen_replica_end(cluster):
    cluster.add_replicas(1)
    nginx = cluster.start_nginx()
    client, spec = cluster.connect(nginx.address, retries=0), make_bounded_spec("a", 1)
    calls = [
        lambda: client.tile([1], [2]),
        lambda: client.validate([1], "a"),
        lambda: client.register_spec(spec),
        lambda: client.get_spec("a"),
        lambda: client.list_specs(),
        lambda: client.delete_spec("a"),
    ]
    fill_connection_pool(client, len(calls))
    cluster.replicas[0].freeze()
    with ThreadPoolExecutor(len(calls)) as pool:
        futures = [pool.submit(call) for call in calls]
    # Without nginx's timeout, the client's own would raise DeadlineExceededError.
    assert {type(future.exception()) for future in futures} == {tilecast.UnavailableError}
    assert nginx.read_log().count("while reading response header") == len(calls)


def test_calls_fail_over_from_a_frozen_replica(cluster):
    cluster.add_replicas(2)
    nginx = cluster.start_nginx()
    client = cluster.connect(nginx.address)
    fill_connection_pool(client, 2)
    cluster.replicas[0].freeze()
    for _ in cluster.replicas:  # Round robin sends one of these to the frozen replica.
        assert client.tile([1], [2]).tolist() == [1, 1]
    assert "while reading response header" in nginx.read_log()


@pytest.mark.parametrize("kind", ["health watch", "upload", "batch"])
def test_new_streams_fail_over_from_a_frozen_replica_without_a_retry(cluster, kind):
    cluster.add_replicas(2)
    nginx = cluster.start_nginx()
    client = cluster.connect(nginx.address, retries=0)

    def open_stream():
        if kind == "upload":
            assert client.check(UPLOADED_TENSOR) == UPLOADED_TENSOR.shape
        elif kind == "batch":
            assert [result.array.tolist() for result in client.batch([[1]])] == [[1]]
        else:  # A new client watches health before it sends its first call.
            assert len(list(cluster.connect(nginx.address, retries=0).batch([[1]]))) == 1

    fill_connection_pool(client, 2)
    for _ in cluster.replicas:
        open_stream()
    cluster.replicas[0].freeze()
    for _ in cluster.replicas:
        open_stream()
    assert "while SSL handshaking to upstream" in nginx.read_log()


def test_an_upload_may_arrive_together_with_the_end_of_the_tls_handshake(cluster):
    """nginx opens a connection for each upload, and sends it at once. The timing is a race."""
    cluster.add_replicas(1)
    client = cluster.connect(cluster.start_nginx().address, retries=0)
    for _ in range(40):
        assert client.check(UPLOADED_TENSOR) == UPLOADED_TENSOR.shape


def test_an_open_batch_stream_on_a_frozen_replica_ends(cluster):
    cluster.add_replicas(1)
    nginx = cluster.start_nginx({"grpc_read_timeout 90s": "grpc_read_timeout 5s"})
    tensors, results = open_batch(cluster.connect(nginx.address, retries=0))
    cluster.replicas[0].freeze()
    tensors.put([2])
    with pytest.raises(tilecast.UnavailableError):
        next(results)
    tensors.put(None)


def test_an_idle_batch_stream_outlasts_the_read_timeout(cluster):
    cluster.add_replicas(1)
    nginx = cluster.start_nginx()
    tensors, results = open_batch(cluster.connect(nginx.address, retries=0, timeout=300))
    time.sleep(95)  # The idle time is the input of this test: grpc_read_timeout is 90s.
    tensors.put([2])
    tensors.put(None)
    assert [result.array.tolist() for result in results] == [[2, 2]]
    assert "timed out" not in nginx.read_log()


def test_a_result_may_take_longer_than_the_read_timeout(cluster):
    cluster.add_replicas(1)
    nginx = cluster.start_nginx({"grpc_read_timeout 20s": "grpc_read_timeout 3s"})
    client = cluster.connect(nginx.address, retries=0)
    chunks = client.chunks(np.int8([1]), tilecast.Tile([64 << 20]))
    element_count = next(chunks).values.size
    time.sleep(5)  # A slow reader.
    assert element_count + sum(chunk.values.size for chunk in chunks) == 64 << 20


def test_a_reader_may_pause_within_the_stall_timeout(cluster):
    cluster.add_replicas(1)
    client = cluster.connect(cluster.start_nginx().address, retries=0, timeout=300)
    chunks = client.chunks(np.int8([1]), tilecast.Tile([256 << 20]))
    element_count = next(chunks).values.size
    time.sleep(35)  # nginx stops reading from the replica for longer than gRPC's default timeout.
    assert element_count + sum(chunk.values.size for chunk in chunks) == 256 << 20


def test_a_delete_that_was_sent_is_not_replayed(cluster):
    cluster.add_replicas(2)
    killed_replica, running_replica = cluster.replicas
    client = cluster.connect(cluster.start_nginx().address)
    for name in "ab":
        client.register_spec(make_bounded_spec(name, 1))
    fill_connection_pool(client, 2)
    with ThreadPoolExecutor() as pool:
        for replica in cluster.replicas:
            replica.freeze()
        deletes = [pool.submit(client.delete_spec, name) for name in "ab"]  # One for each replica.
        wait_until(
            lambda: all(has_unread_data(host, cluster.port) for host in HOSTS[:2]),
            "both deletes to be sent",
        )
        running_replica.resume()
        killed_replica.kill()
    outcomes = {type(delete.exception()) for delete in deletes}
    assert outcomes == {type(None), tilecast.UnavailableError}
    assert len(cluster.connect(running_replica.get_logged_address()).list_specs()) == 1


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_the_command_line_exits_3_when_every_replica_is_down(cluster, fault):
    cluster.add_replicas(1)
    nginx = cluster.start_nginx()
    getattr(cluster.replicas[0], fault)()
    connection = f"--server={nginx.address}", "--tls-ca=tls.crt", "--token-file=admin.token"
    commands = "health", "spec list", "spec delete a", "tile [1] --multiples 2"

    def get_exit_status(command):
        arguments = [ROOT / "build/bin/tilecast", *connection, *command.split()]
        return subprocess.run(arguments, cwd=cluster.secrets, timeout=120).returncode

    with ThreadPoolExecutor(len(commands)) as pool:
        assert list(pool.map(get_exit_status, commands)) == [3] * len(commands)


def test_nginx_forwards_roles_and_reports(cluster):
    cluster.add_replicas(1)
    address = cluster.start_nginx().address
    spec, user = make_bounded_spec("n" * 1000, 0), cluster.connect(address, "user")
    with pytest.raises(tilecast.PermissionDeniedError):
        user.register_spec(spec)
    cluster.connect(address).register_spec(spec)
    with pytest.raises(tilecast.OutOfRangeError) as error:
        user.tile(np.ones([100, 3], np.int32), [1, 1], spec=spec.name)
    assert len(error.value.report.violations) == 10
