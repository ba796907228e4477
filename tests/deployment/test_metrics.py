import numpy as np
import pytest

import tilecast
from load import Load, make_bounded_spec
from processes import run_command


def test_promtool_accepts_the_metrics(cluster):
    cluster.add_replicas(1)
    [replica] = cluster.replicas
    run_command("promtool", "check", "metrics", input=replica.fetch_metrics())

    client = cluster.connect(cluster.address)
    with Load(client) as load:
        load.wait_for_progress()
    name = 'a"} 1\nb\\ é'
    client.register_spec(make_bounded_spec(name, 0))
    with pytest.raises(tilecast.OutOfRangeError):
        client.tile(np.int32([[0, 0, 1]]), [1, 1], spec=name)

    run_command("promtool", "check", "metrics", input=replica.fetch_metrics())
    # The server escapes the name, and the exposition format escapes that again.
    labels = r'kind="above_maximum",spec="a\"} 1\\nb\\\\ é"'
    assert replica.fetch_metric(f"tilecast_violations_total{{{labels}}}") == 1
