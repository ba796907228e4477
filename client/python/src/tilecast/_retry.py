"""The deadline, the retry limit and the fork grace period that all attempts of one call share."""

import random
import time
from collections.abc import Callable

from tilecast._errors import UnavailableError
from tilecast._fork import ForkGuard, InterruptedByForkError

_INITIAL_BACKOFF_SECONDS = 0.1
_MAX_BACKOFF_DOUBLINGS = 4

# The global generator would consume a sequence that the caller may have seeded.
_jitter = random.SystemRandom()


class RetryBudget:
    def __init__(self, timeout: float | None, retries: int) -> None:
        self.fork_guard = ForkGuard()
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._max_retries = retries
        self._failure_count = 0

    def get_remaining_seconds(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def run[T](self, attempt: Callable[[], T]) -> T:
        """Repeats `attempt` while it raises UnavailableError and a retry remains."""
        while True:
            try:
                with self.fork_guard:  # Lets the attempt finish before a fork.
                    return attempt()
            except UnavailableError as error:
                self.back_off(error)

    def back_off(self, error: UnavailableError) -> None:
        """Sleeps before a retry, or raises `error` if the retries or the time are exhausted."""
        if isinstance(error, InterruptedByForkError):
            return
        delay = _INITIAL_BACKOFF_SECONDS * 2 ** min(self._failure_count, _MAX_BACKOFF_DOUBLINGS)
        delay *= _jitter.uniform(0.8, 1.2)
        remaining = self.get_remaining_seconds()
        if self._failure_count >= self._max_retries or (
            remaining is not None and remaining <= delay
        ):
            raise error
        self._failure_count += 1
        time.sleep(delay)

    def reset_retries(self) -> None:
        """Call after progress, so that a long stream survives any number of server restarts."""
        self._failure_count = 0

    def make_child(self) -> RetryBudget:
        """Returns a budget with the same deadline and its own retries, for a nested call."""
        return RetryBudget(self.get_remaining_seconds(), self._max_retries)
