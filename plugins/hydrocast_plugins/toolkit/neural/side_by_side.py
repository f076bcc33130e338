"""Train the members of an ensemble at once. Threads share the data, which processes would copy."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event

import torch

MOST_THREADS = 8  # for one network; more only wait for each other


def side_by_side[T](trainings: Sequence[Callable[[Event], T]], cores: int) -> list[T]:
    """The result of each training, which must end soon after the event that it is given is set."""
    at_once, stop = min(len(trainings), cores), Event()

    def run(training: Callable[[Event], T]) -> T:
        torch.set_num_threads(min(cores // at_once, MOST_THREADS))
        torch.set_flush_denormal(True)  # both hold for the calling thread alone
        return training(stop)

    if at_once == 1:
        return list(map(run, trainings))
    with ThreadPoolExecutor(at_once) as pool:
        try:
            futures = [pool.submit(run, training) for training in trainings]
            for future in as_completed(futures):
                future.result()
        finally:
            stop.set()  # after an error or Ctrl-C, the others must not train on
    return [future.result() for future in futures]
