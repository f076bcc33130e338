"""Run independent calls on all cores, so that one failure or death costs only its own call."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import loky
from threadpoolctl import threadpool_limits

from hydrocast.errors import explain

T = TypeVar("T")

# Small models run fastest, and give the same numbers anywhere, with one thread a process.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Failure:
    reason: str


def attempt(call: Callable[[], T]) -> T | Failure:
    try:
        return call()
    except Exception as error:
        if os.environ.get("HYDROCAST_DEBUG"):
            raise
        return Failure(explain(error))


def run_calls(
    calls: Mapping[str, Callable[[], T]], workers: int | None
) -> Iterator[tuple[str, T | Failure]]:
    """Each call's key and result, in the order in which they finish."""
    workers = workers or loky.cpu_count()
    if min(workers, len(calls)) > 1:
        yield from _in_processes(calls, min(workers, len(calls)))
        return
    with threadpool_limits(1):
        for key, call in calls.items():
            yield key, attempt(call)


def _in_processes(
    calls: Mapping[str, Callable[[], T]], workers: int
) -> Iterator[tuple[str, T | Failure]]:
    def pool() -> Executor:
        executor: Executor = loky.get_reusable_executor(workers, env=ONE_THREAD)
        return executor

    waiting = iter(calls)
    running: dict[Future[T | Failure], str] = {}
    try:
        while True:
            # A short queue keeps memory flat however many basins there are.
            for key in islice(waiting, 2 * workers - len(running)):
                running[pool().submit(attempt, calls[key])] = key
            if not running:
                return
            done = wait(running, return_when=FIRST_COMPLETED).done
            if any(isinstance(future.exception(), BrokenExecutor) for future in done):
                done = wait(running).done
            for future in done:
                key = running.pop(future)
                # A death breaks every call in the pool; alone, only the guilty one dies again.
                if isinstance(future.exception(), BrokenExecutor):
                    future = pool().submit(attempt, calls[key])
                if isinstance(future.exception(), BrokenExecutor):
                    yield key, Failure("Its process was killed, likely for memory. Try workers=1.")
                else:
                    yield key, future.result()
    finally:
        if running:
            pool().shutdown(wait=False, kill_workers=True)  # type: ignore[call-arg]
