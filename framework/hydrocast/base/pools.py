"""Pools of processes, on this machine or on a Ray cluster. None outlives the command."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, Future
from functools import lru_cache
from typing import Any

import loky

from hydrocast.base.errors import HydrocastError


class LocalPool:
    """Processes that start when first needed, and again after one dies or all are stopped."""

    def __init__(self, size: int, environment: Mapping[str, str], idle_seconds: int) -> None:
        self.size = size
        self._options = {"env": dict(environment), "timeout": idle_seconds}
        self._executor: Any = None

    def submit[T](self, call: Callable[..., T], *arguments: Any) -> Future[T]:
        if self._executor:
            try:
                return self._executor.submit(call, *arguments)
            except BrokenExecutor:
                self.stop()
        self._executor = loky.ProcessPoolExecutor(
            self.size, initializer=_exit_with, initargs=(os.getpid(),), **self._options
        )
        return self._executor.submit(call, *arguments)

    def stop(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
        self._executor = None


@lru_cache(maxsize=2)  # the basins' workers and MLflow's process
def local_pool(size: int, idle_seconds: int, **environment: str) -> LocalPool:
    """The same processes serve every job of a sweep, and the next run of a notebook."""
    return LocalPool(size, environment, idle_seconds)


class RayPool:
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
        self._call = ray.remote(num_cpus=1)(lambda call, *arguments: call(*arguments))
        self.stop = ray.shutdown

    def submit[T](self, call: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._call.remote(call, *arguments).future()


def _exit_with(parent: int) -> None:
    """Stop this worker once its parent is gone, even if that was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # Windows never reparents, and there a venv's launcher stands between the two processes.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
