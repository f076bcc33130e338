"""The one torch training loop, with early stopping on validation and checkpoints."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from multiprocessing import parent_process
from threading import Event
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from hydrocast import HydrocastError, State, Training, atomic
from hydrocast_plugins.toolkit.neural.optimiser import Optimiser
from hydrocast_plugins.toolkit.neural.schedule import Schedule

CHECKPOINT_SECONDS = 30
WEIGHTS = "weights."

log = logging.getLogger("hydrocast.training")


@contextmanager
def torch_session(device: str, threads: int | None = 1, seed: int = 0) -> Iterator[torch.device]:
    """Seeded torch on the chosen device. The caller's threads and random state come back after.

    Args:
        device: `auto`, `cpu` or `cuda`, as in `Task.device`.
        threads: The CPU threads to use; None is one.
        seed: The seed of torch's random numbers.
    """
    if device == "cuda" and (fault := _gpu_fault()):
        raise HydrocastError(f"device=cuda, but {fault}. Use device=cpu.")
    # Each worker would load CUDA and take its own share of the GPU's memory.
    on_gpu = device == "cuda" or (device == "auto" and not parent_process() and not _gpu_fault())
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads or 1)
    torch.set_flush_denormal(True)  # fading gradients would otherwise take the CPU's slow path
    # TF32 would make a forecast depend on the size of its batch by more than the audit allows.
    exact = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
    try:
        with torch.random.fork_rng([torch.cuda.current_device()] if on_gpu else []), exact:
            _seed(seed, on_gpu)
            yield torch.device("cuda" if on_gpu else "cpu")
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads_before)


@cache
def _gpu_fault() -> str:
    """A GPU may be counted and yet be full, busy, or too old for this build of torch."""
    if not torch.cuda.is_available():
        return "torch finds no GPU"
    try:
        torch.ones(2, device="cuda").sum().item()
    except (RuntimeError, AssertionError) as error:  # torch asserts if it was built without CUDA
        return f"the GPU cannot run ({str(error).splitlines()[0]})"
    return ""


def half_precision(device: torch.device, is_wanted: bool) -> torch.autocast:
    """bfloat16 on a CPU that has instructions for it, where it is over twice as fast."""
    features = torch.cpu.get_capabilities() if is_wanted and device.type == "cpu" else {}
    is_fast = bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=is_fast)


def weights_of(network: nn.Module, kind: str = "float32") -> dict[str, np.ndarray]:
    """The weights of `network`, as entries of a `Fit.state`, with its floats of a numpy `kind`."""
    arrays = {WEIGHTS + name: value.cpu().numpy() for name, value in network.state_dict().items()}
    return {name: a.astype(kind) if a.dtype == np.float32 else a for name, a in arrays.items()}


def load_weights(network: nn.Module, state: State) -> None:
    """Put the weights that `weights_of` left in `state` into `network`."""
    names = (name for name in state if name.startswith(WEIGHTS))
    network.load_state_dict({n.removeprefix(WEIGHTS): torch.tensor(state[n]) for n in names})


def train(
    network: nn.Module,
    examples: int,
    batch_loss: Callable[[Tensor, torch.Generator], Tensor | None],
    validation_loss: Callable[[], float],
    schedule: Schedule,
    training: Training,
    observe: Callable[[], Mapping[str, Any]] = dict,
    may_stay: bool = False,
    stop: Event | None = None,
) -> pd.DataFrame:
    """Train a network in place, and leave its best weights in it.

    Args:
        network: The module, on its device.
        examples: How many there are to draw batches from.
        batch_loss: From a batch's indices, on the CPU, and the epoch's random numbers to its
            loss; None if no example has a target.
        validation_loss: The loss that decides when to stop, and which weights to keep.
        schedule: The settings of training.
        training: Gives the seed and the folder for checkpoints.
        observe: Called after each epoch, for figures to add to its row.
        may_stay: Whether the network keeps its first weights if no epoch does better.
        stop: Interrupts the training once it is set.

    Returns:
        The learning curve, with a row for each epoch.
    """
    optimiser = Optimiser(network, schedule.optimiser, schedule.weight_decay)
    device = next(network.parameters()).device
    history: list[dict[str, Any]] = []
    best = _copy(network)
    with torch.no_grad():
        to_beat = validation_loss() if may_stay else math.inf
    checkpoint = training.checkpoints / "training.pt" if training.checkpoints else None
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        network.load_state_dict(saved["weights"])
        optimiser.restore(saved)
        history, best = saved["history"], saved["best"]
    saved_at = time.monotonic()

    losses = [row["validation_loss"] for row in history]
    while (epoch := len(history)) < schedule.epochs and _since_best(losses) < schedule.patience:
        _seed(training.seed + epoch, device.type == "cuda")  # so a resumed fit draws the same
        draws = torch.Generator().manual_seed(training.seed + epoch)  # no other thread's
        drawn = torch.randperm(examples, generator=draws)[:: schedule.stride]
        batches = drawn.tensor_split(math.ceil(len(drawn) / schedule.batch_size))
        network.train()
        total = torch.zeros((), device=device)
        for number, batch in enumerate(batches):
            if stop and stop.is_set():
                raise InterruptedError
            rate = schedule.rate((epoch + (number + 0.5) / len(batches)) / schedule.epochs, losses)
            if (loss := batch_loss(batch, draws)) is not None:
                optimiser.step(loss, rate)
                total += loss.detach()
        network.eval()
        with torch.no_grad():
            losses.append(validation_loss())
            row = {"epoch": epoch + 1, "train_loss": float(total) / len(batches)}
            history.append(
                row | {"validation_loss": losses[-1], "learning_rate": rate, **observe()}
            )
        if not math.isfinite(losses[-1]):
            raise HydrocastError(
                f"The loss was {losses[-1]} in epoch {epoch + 1}. Lower model.learning_rate."
            )
        if _since_best(losses) == 0 and losses[-1] < to_beat:
            best = _copy(network)
        if checkpoint and time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            progress = {"history": history, "best": best, **optimiser.state()}
            with atomic(checkpoint) as scratch, scratch.open("wb") as file:
                torch.save({"weights": network.state_dict(), **progress}, file)
            log.info("Epoch %d of %d: validation loss %.4g", epoch + 1, schedule.epochs, losses[-1])
            saved_at = time.monotonic()
    network.load_state_dict(best)
    network.eval()
    return pd.DataFrame(history)


def _copy(network: nn.Module) -> dict[str, Tensor]:
    return {name: value.clone() for name, value in network.state_dict().items()}


def _seed(seed: int, on_gpu: bool) -> None:
    torch.default_generator.manual_seed(seed)
    if on_gpu:
        torch.cuda.manual_seed(seed)


def _since_best(losses: list[float]) -> int:
    return len(losses) - 1 - int(np.argmin(losses)) if losses else 0
