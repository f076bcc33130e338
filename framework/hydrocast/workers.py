"""Run independent calls on all cores, so that one failure or death costs only its own call."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import loky
from loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from hydrocast.errors import HydrocastError, explain
from hydrocast.processes import bound_to_this_process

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
    calls: Mapping[str, Callable[[], T]], workers: int | None, cluster: str | None = None
) -> Iterator[tuple[str, T | Failure]]:
    """Each call's key and result, in the order in which they finish."""
    processes = min(workers or loky.cpu_count(), len(calls))
    if cluster and calls:
        yield from _spread(calls, _RayPool(cluster))
    elif processes > 1:
        yield from _spread(calls, _LocalPool(processes))
    else:
        with threadpool_limits(1):
            for key, call in calls.items():
                yield key, attempt(call)


class _LocalPool:
    def __init__(self, size: int) -> None:
        self.size = size

    def _executor(self) -> Any:
        """The same processes serve every job of a sweep, and are replaced if one dies."""
        return loky.get_reusable_executor(
            self.size, timeout=60, env=ONE_THREAD, **bound_to_this_process()
        )

    def submit(self, call: Callable[[], T]) -> Future[T | Failure]:
        return self._executor().submit(attempt, call)

    def stop(self) -> None:
        self._executor().shutdown(wait=False, kill_workers=True)


class _RayPool:
    def __init__(self, address: str) -> None:
        try:
            import ray
        except ImportError:
            raise HydrocastError(
                "cluster needs Ray. Install hydrocast with its 'ray' extra."
            ) from None
        if not ray.is_initialized():
            ray.init(address, logging_level="error")
        self.size = max(1, int(ray.cluster_resources().get("CPU", 1)))
        self._attempt = ray.remote(num_cpus=1)(attempt)
        self.stop = ray.shutdown

    def submit(self, call: Callable[[], T]) -> Future[T | Failure]:
        return self._attempt.remote(call).future()


def _spread(
    calls: Mapping[str, Callable[[], T]], pool: _LocalPool | _RayPool
) -> Iterator[tuple[str, T | Failure]]:
    waiting = iter(calls)
    running: dict[Future[T | Failure], str] = {}
    try:
        while True:
            # A short queue keeps memory flat however many basins there are.
            for key in islice(waiting, 2 * pool.size - len(running)):
                running[pool.submit(calls[key])] = key
            if not running:
                return
            done = wait(running, return_when=FIRST_COMPLETED).done
            if any(map(_died, done)):
                done = wait(running).done
            for future in done:
                key = running.pop(future)
                # A death breaks every call in the pool; alone, only the guilty one dies again.
                yield key, _result(pool.submit(calls[key]) if _died(future) else future)
    finally:
        if running:
            pool.stop()


def _died(future: Future[Any]) -> bool:
    return isinstance(future.exception(), BrokenExecutor)


def _result(future: Future[T | Failure]) -> T | Failure:
    if isinstance(future.exception(), TerminatedWorkerError):
        return Failure("Its process was killed, most likely for memory. Try fewer workers.")
    return attempt(future.result)
