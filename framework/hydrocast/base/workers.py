"""Run independent calls on all cores, so that one failure or death costs only its own call."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import islice
from typing import Any

import loky
from loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from hydrocast.base.errors import explain
from hydrocast.base.pools import LocalPool, RayPool, local_pool

# Small models run fastest, and give the same numbers anywhere, with one thread a process.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
IDLE_SECONDS = 60

_most_workers = ContextVar[int | None]("most_workers", default=None)


@dataclass(frozen=True)
class Failure:
    """What a call gives in place of a result if it raised, or if its process died.

    Attributes:
        reason: One line for the user.
    """

    reason: str


def attempt[T](call: Callable[[], T]) -> T | Failure:
    try:
        return call()
    except Exception as error:
        if os.environ.get("HYDROCAST_DEBUG"):
            raise
        return Failure(explain(error))


@contextmanager
def limit_workers(count: int | None) -> Iterator[None]:
    """Hold every `run_calls` in the block, a plugin's too, to the user's `workers`."""
    token = _most_workers.set(count)
    try:
        yield
    finally:
        _most_workers.reset(token)


def worker_count() -> int:
    """The cores that the run may use: the setting `workers`, or else all."""
    return int(_most_workers.get() or loky.cpu_count())


def run_calls[T](
    calls: Mapping[str, Callable[[], T]], cluster: str | None = None
) -> Iterator[tuple[str, T | Failure]]:
    """Run calls side by side, in as many processes as the setting `workers` allows.

    Args:
        calls: Functions without arguments, by a key of your choice. They must pickle.
        cluster: The address of a Ray cluster to use in place of this machine.

    Yields:
        Each call's key and its result or `Failure`, in the order in which they finish.
    """
    processes = min(worker_count(), len(calls))
    if cluster and calls:
        yield from _spread(calls, RayPool(cluster))
    elif processes > 1:
        yield from _spread(calls, local_pool(processes, IDLE_SECONDS, **ONE_THREAD))
    else:
        with threadpool_limits(1):
            for key, call in calls.items():
                yield key, attempt(call)


def _spread[T](
    calls: Mapping[str, Callable[[], T]], pool: LocalPool | RayPool
) -> Iterator[tuple[str, T | Failure]]:
    waiting = iter(calls)
    running: dict[Future[Any], str] = {}
    try:
        while True:
            # A short queue keeps memory flat however many basins there are.
            for key in islice(waiting, 2 * pool.size - len(running)):
                running[pool.submit(attempt, calls[key])] = key
            if not running:
                return
            done = wait(running, return_when=FIRST_COMPLETED).done
            if any(map(_died, done)):
                done = wait(running).done
            for future in done:
                key = running.pop(future)
                # A death breaks every call in the pool. Retry each alone, to find the cause.
                yield key, _result(pool.submit(attempt, calls[key]) if _died(future) else future)
    finally:
        if running:
            pool.stop()


def _died(future: Future[Any]) -> bool:
    return isinstance(future.exception(), BrokenExecutor)


def _result(future: Future[Any]) -> Any:
    if isinstance(future.exception(), TerminatedWorkerError):
        return Failure("Its process was killed, most likely for memory. Try fewer workers.")
    return attempt(future.result)
