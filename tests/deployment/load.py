"""Continuous calls of every kind, with each result compared with NumPy's."""

import collections
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tilecast
from processes import wait_until


def make_bounded_spec(name, maximum):
    return tilecast.Spec(name, "int32", [None, 3], minimum=0, maximum=maximum)


class Load:
    """Runs inside `with`. A wrong result fails the test; failed calls are added to `failures`."""

    def __init__(self, client):
        self._client = client
        self._calls = {
            "transform": self._call_transform,
            "upload": self._call_upload,
            "batch": self._call_batch,
            "violation": self._call_with_violation,
            "register": self._call_register,
        }
        self._maximums = itertools.count()
        self._successes = collections.Counter()
        self._stopping = threading.Event()
        self.failures = []  # The kind of call, and its error.
        self.acknowledged = []  # A spec's name, version and maximum.
        client.register_spec(make_bounded_spec("load", 1000))

    def __enter__(self):
        self._pool = ThreadPoolExecutor(len(self._calls))
        self._workers = [
            self._pool.submit(self._repeat_call, *each) for each in enumerate(self._calls)
        ]
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        self._pool.shutdown()
        for worker in self._workers:
            worker.result()

    def wait_for_progress(self, excluded_kind=None):
        """Waits until each kind of call has succeeded ten more times."""
        targets = {
            kind: self._successes[kind] + 10 for kind in self._calls if kind != excluded_kind
        }

        def has_progressed():
            assert not any(worker.done() for worker in self._workers), "a worker has failed"
            return all(self._successes[kind] >= target for kind, target in targets.items())

        wait_until(has_progressed, "the load to progress")

    def _repeat_call(self, seed, kind):
        random = np.random.default_rng(seed)
        while not self._stopping.wait(0.005):
            try:
                self._calls[kind](random)
                self._successes[kind] += 1
            except tilecast.Error as error:
                self.failures.append((kind, error))

    def _call_transform(self, random, row_count=50):
        tensor = random.integers(1000, size=(row_count, 3), dtype=np.int32)
        ops = tilecast.Cast("float32"), tilecast.Tile([1, 2])
        result = self._client.transform(tensor, *ops, spec="load").array
        assert result.dtype == np.float32
        assert np.array_equal(result, np.tile(tensor, [1, 2]))

    def _call_upload(self, random):
        self._call_transform(random, row_count=400_000)

    def _call_batch(self, random):
        tensors = random.integers(1000, size=(30, 4, 3), dtype=np.int32)
        outcomes = self._client.batch(tensors, tilecast.Tile([2, 1]), spec="load")
        for tensor, outcome in zip(tensors, outcomes, strict=True):
            if isinstance(outcome, tilecast.Error):
                raise outcome
            assert np.array_equal(outcome.array, np.tile(tensor, [2, 1]))

    def _call_with_violation(self, random):
        tensor = np.int32([[0, random.integers(1001, 2000), 0]])
        with pytest.raises(tilecast.OutOfRangeError, match=f"is {tensor[0, 1]}, above"):
            self._client.tile(tensor, [1, 1], spec="load")

    def _call_register(self, random):
        """Uses each new version immediately, in a call that is balanced to another replica."""
        maximum = next(self._maximums)
        name = f"spec/{maximum % 40}"
        version = self._client.register_spec(make_bounded_spec(name, maximum)).version
        self.acknowledged.append((name, version, maximum))
        tensor = np.int32([[0, maximum, maximum + 1]])
        assert self._client.validate(tensor, tilecast.SpecRef(name, version)).report.count == 1
