"""Three replicas on one PostgreSQL, through restarts, crashes and a scale-up."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tilecast
from load import Load, make_bounded_spec
from processes import wait_until


@pytest.fixture(params=["client", "nginx"])
def balancer(request):
    return request.param


def start_balancer(cluster, balancer):
    return cluster.address if balancer == "client" else cluster.start_nginx().address


def wait_until_receiving_calls(replica):
    before = replica.fetch_transform_count()
    wait_until(lambda: replica.fetch_transform_count() >= before + 5, "a replica to receive calls")


def assert_replicas_have_specs(cluster, specs):
    assert len({(name, version) for name, version, _ in specs}) == len(specs) > 0
    for replica in cluster.replicas:
        client = cluster.connect(replica.get_logged_address())
        for name, version, maximum in specs:
            assert client.get_spec(name, version).maximum == maximum


def test_a_rolling_restart_fails_no_request(cluster, balancer):
    cluster.add_replicas(3, "--drain-delay=1s")
    # A client that watches health itself stops using a draining replica, so it needs no retry.
    options = {"retries": 0} if balancer == "client" else {}
    with Load(cluster.connect(start_balancer(cluster, balancer), **options)) as load:
        for replica in cluster.replicas:
            wait_until_receiving_calls(replica)
            assert replica.stop() == 0
            load.wait_for_progress()
            replica.start()
            wait_until_receiving_calls(replica)
        load.wait_for_progress()
    assert load.failures == []
    assert_replicas_have_specs(cluster, load.acknowledged)


def test_crashes_give_no_wrong_result_and_lose_no_spec(cluster, balancer):
    cluster.add_replicas(3)
    killed_replica, running_replica, _ = cluster.replicas
    with Load(cluster.connect(start_balancer(cluster, balancer))) as load:
        load.wait_for_progress()
        wait_until_receiving_calls(killed_replica)
        killed_replica.kill()
        load.wait_for_progress()
        assert load.failures == []

        cluster.database.kill()
        wait_until(lambda: load.failures, "a registration to be refused")
        load.wait_for_progress(excluded_kind="register")
        assert running_replica.fetch_metric("tilecast_registry_up") == 0

        cluster.database.start()
        assert "automatic recovery" in cluster.database.read_log()
        load.wait_for_progress()
        killed_replica.start()
        wait_until_receiving_calls(killed_replica)
    failures = {(kind, type(error)) for kind, error in load.failures}
    assert failures == {("register", tilecast.UnavailableError)}
    assert running_replica.fetch_metric("tilecast_registry_up") == 1
    assert_replicas_have_specs(cluster, load.acknowledged)  # Also checks the restarted replica.


def test_a_scale_up_spreads_the_load_and_interrupts_no_stream(cluster, balancer):
    cluster.add_replicas(1, "--max-connection-age=1s", "--stall-timeout=5m")
    client = cluster.connect(start_balancer(cluster, balancer))
    row = np.arange(1024, dtype=np.int32)
    chunks = client.chunks(row, tilecast.Tile([65_536]), timeout=300)  # Far more than buffers hold.
    received = next(chunks).values.size  # The call is not retried after its first chunk.

    with Load(client) as load:
        cluster.add_replicas(2)
        for replica in cluster.replicas:
            wait_until_receiving_calls(replica)
    assert load.failures == []

    assert cluster.replicas[0].fetch_metric("tilecast_open_streams") >= 1
    for chunk in chunks:
        expected = np.arange(received, received + chunk.values.size) % row.size
        assert np.array_equal(chunk.values, expected)
        received += chunk.values.size
    assert received == row.size * 65_536


def test_replicas_that_start_together_share_one_registry(cluster):
    spec_file = cluster.directory / "shipped.pbtxt"
    spec_file.write_text("dtype: DT_FLOAT")
    cluster.add_replicas(3, "--specs", spec_file)
    clients = [cluster.connect(replica.get_logged_address()) for replica in cluster.replicas]
    assert [client.get_spec("shipped").version for client in clients] == [1, 1, 1]

    def register(maximum):
        summary = clients[maximum % 3].register_spec(make_bounded_spec("raced", maximum))
        return summary.name, summary.version, maximum

    with ThreadPoolExecutor(9) as pool:
        specs = list(pool.map(register, range(60)))
    assert sorted(version for _, version, _ in specs) == list(range(1, 61))
    assert_replicas_have_specs(cluster, specs)
