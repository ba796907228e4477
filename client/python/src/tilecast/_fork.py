"""Makes `fork` safe, by closing all channels first.

gRPC does not support a fork during a call: the child can deadlock, crash, or read bytes from the
parent's sockets. A fork therefore blocks new calls, waits briefly for the active ones, and closes
the channels. Both processes reconnect on demand, and the parent resumes its interrupted calls.
"""

import ctypes
import os
import threading
import time
import weakref
from collections.abc import Callable, Generator
from typing import Protocol

from tilecast._errors import InvalidArgumentError, UnavailableError

_INITIAL_GRACE_SECONDS = 1.0
_CANCELLATION_TIMEOUT_SECONDS = 1.0
_POLL_SECONDS = 0.002
_MAX_CANCELLATION_ROUNDS = 4


class ChannelOwner(Protocol):
    def close_channels(self) -> None: ...


class InterruptedByForkError(UnavailableError):
    """A fork closed the call's channel. The call can be repeated at once."""


_fork_lock = threading.RLock()
_guard_stacks: dict[int, list[ForkGuard]] = {}  # By thread ID, for the threads inside a guard.
_channel_owners: weakref.WeakSet[ChannelOwner] = weakref.WeakSet()
_process_id = os.getpid()  # Cached, since every item of a stream compares it.


class ForkGuard:
    """Marks a thread as using gRPC for one call. It is reentrant, and entry blocks during a fork.

    A fork waits up to `grace_seconds` for the thread to exit. The period doubles whenever it
    expires, so that repeated forks cannot starve the call.
    """

    grace_seconds = _INITIAL_GRACE_SECONDS

    def __enter__(self) -> None:
        if (thread_id := threading.get_ident()) in _guard_stacks:
            _guard_stacks[thread_id].append(self)
            return
        with _fork_lock:
            _guard_stacks[thread_id] = [self]

    def __exit__(self, *exception: object) -> None:
        if len(_guard_stacks[thread_id := threading.get_ident()]) > 1:
            _guard_stacks[thread_id].pop()
        else:
            del _guard_stacks[thread_id]


def register_channel_owner(owner: ChannelOwner) -> None:
    with _fork_lock:
        _channel_owners.add(owner)


def restrict_to_process[T](generator: Generator[T]) -> Generator[T]:
    """Yields from `generator`, but never resumes or closes it in a child forked after it began."""
    owner_id = _process_id
    try:
        for item in generator:
            yield item
            if _process_id != owner_id:
                raise InvalidArgumentError(
                    f"this iterator was started in process {owner_id} and cannot continue in a "
                    "forked child; make a new call"
                )
    finally:
        if _process_id == owner_id:
            generator.close()
        else:
            # Finalizing it could block on a lock of a thread that exists only in the parent.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(generator))


def _wait_for_calls(get_timeout: Callable[[ForkGuard], float]) -> list[ForkGuard]:
    """Waits for the other threads' calls, and returns the guards of those that timed out."""
    start_time, own_id = time.monotonic(), threading.get_ident()
    while True:
        stacks = _guard_stacks.copy()
        guards = [stack[0] for thread_id, stack in stacks.items() if thread_id != own_id]
        if time.monotonic() - start_time >= max(map(get_timeout, guards), default=0):
            return guards
        time.sleep(_POLL_SECONDS)


def _close_all_channels() -> None:
    for owner in _channel_owners:
        owner.close_channels()


def _prepare_fork() -> None:
    _fork_lock.acquire()
    active_guards = _wait_for_calls(lambda guard: guard.grace_seconds)
    for guard in active_guards:
        guard.grace_seconds *= 2
    _close_all_channels()
    for _ in range(_MAX_CANCELLATION_ROUNDS):  # An active call can still open a channel.
        if not active_guards:
            return
        active_guards = _wait_for_calls(lambda _: _CANCELLATION_TIMEOUT_SECONDS)
        _close_all_channels()


def _resume_parent() -> None:
    _fork_lock.release()


def _resume_child() -> None:
    global _fork_lock, _process_id
    _fork_lock, _process_id = threading.RLock(), os.getpid()
    for thread_id in _guard_stacks.keys() - {threading.get_ident()}:
        del _guard_stacks[thread_id]


if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(
        before=_prepare_fork, after_in_parent=_resume_parent, after_in_child=_resume_child
    )
