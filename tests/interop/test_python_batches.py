"""The Python client's batch call."""

import itertools
import queue
import threading

import numpy as np
import pytest

import tilecast
from samples import assert_identical
from tilecast import Cast, Tile


def get_first_values(outcomes):
    return [outcome.array.item(0) for outcome in outcomes]


def test_results_are_ordered(client):
    tensors = (np.int32([number]) for number in range(70_000))
    assert get_first_values(client.batch(tensors, Cast("float32"))) == list(range(70_000))


def test_empty_source(client):
    assert list(client.batch([])) == []


def test_invalid_item_does_not_end_the_batch(client):
    first, refused, ragged, last = client.batch([[1], [300], [[1], []], [2]], Cast("int8"))
    assert get_first_values([first, last]) == [1, 2]
    assert isinstance(refused, tilecast.OutOfRangeError)
    assert refused.report.violations[0].actual == "300"
    assert isinstance(ragged, tilecast.InvalidArgumentError)


def test_items_and_results_of_any_size(client):
    tensors = [np.arange(size) for size in (3, 0, 300_000, 5, 1_000_000, 390_000, 390_000, 1)]
    outcomes = client.batch(tensors, Tile([2]))
    for outcome, tensor in zip(outcomes, tensors, strict=True):
        assert_identical(outcome.array, np.tile(tensor, 2))


@pytest.mark.parametrize("size", [1, 500_000])
def test_source_can_reuse_its_buffer(client, size):
    def generate_tensors():
        buffer = np.empty(size, int)
        for number in range(5):
            buffer.fill(number)
            yield buffer

    assert get_first_values(client.batch(generate_tensors())) == list(range(5))


def test_source_can_block_on_each_result(client):
    inputs = queue.Queue()
    inputs.put(0)
    for outcome in client.batch(iter(inputs.get, 20)):
        inputs.put(outcome.array.item() + 1)
    assert outcome.array == 19


def test_source_exception_is_raised_after_earlier_results(client):
    def generate_tensors():
        yield from ([1], [2])
        raise KeyError("from the source")

    outcomes = client.batch(generate_tensors())
    assert get_first_values(itertools.islice(outcomes, 2)) == [1, 2]
    with pytest.raises(KeyError, match="from the source"):
        next(outcomes)


def test_read_ahead_of_an_infinite_source_is_bounded(client):
    counter, released = itertools.count(), threading.Event()

    def generate_tensors():
        try:
            for number in counter:
                yield np.full(1024, number)
        finally:
            released.set()

    outcomes = client.batch(generate_tensors())
    assert get_first_values(itertools.islice(outcomes, 10)) == list(range(10))
    outcomes.close()
    assert released.wait(30)
    assert next(counter) < 600


def test_timeout_applies_to_a_stalled_source(client):
    inputs = queue.Queue()
    with pytest.raises(tilecast.DeadlineExceededError):
        list(client.batch(iter(inputs.get, None), timeout=0.1))
    inputs.put(None)


def test_unanswered_items_are_replayed(proxy, proxied_client):
    # There are more failures than retries, but each attempt makes progress.
    proxy.fail_calls(call_count=4, reply_count=1)
    tensors = (np.full(1000, number) for number in range(2000))
    assert get_first_values(proxied_client.batch(tensors)) == list(range(2000))
    assert len(proxy.called_methods) == 5


def test_replays_without_progress_are_bounded(proxy, proxied_client):
    proxy.fail_calls(call_count=100)
    with pytest.raises(tilecast.UnavailableError):
        list(proxied_client.batch([[1], [2]]))
    assert len(proxy.called_methods) == 3


def test_truncated_stream_is_an_error(proxy, proxied_client):
    proxy.intercept = lambda replies, context: ()
    with pytest.raises(tilecast.IncompleteResultError):
        list(proxied_client.batch([[1]]))
