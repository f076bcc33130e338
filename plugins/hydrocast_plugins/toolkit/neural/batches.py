"""One period of one basin or many, as batches. Windows are gathered by position, never stored."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import Tensor, nn

from hydrocast import Floats, Positions
from hydrocast_plugins.toolkit.neural.parts import Batch

ROWS_PER_PASS = 4096  # enough to be quick, few enough to stay in cache


class Sequences(NamedTuple):
    """How cases share a pass of the backbone. With more than one, it is also given `cases`."""

    run_up: int  # the steps that it reads before the first case
    cases: int = 1


class BasinCases(NamedTuple):
    """One basin's part of a period, with room to shift each sequence by some cases."""

    rows: NDArray[np.float32]  # (steps, inputs)
    targets: NDArray[np.float32]  # (steps, fields, leads); the last field is 1 where known
    starts: Positions  # of the sequences
    constants: Floats  # (fields, leads)

    @classmethod
    def of(
        cls,
        rows: NDArray[np.float32],
        issues: Positions,
        targets: NDArray[np.float32],
        constants: Floats,
        sequences: Sequences,
    ) -> Self:
        """From the `rows` of the whole record, and the `targets` of each of the rising `issues`."""
        run_up, cases = sequences
        reach = 2 * cases - 1  # of a sequence, under any shift
        steps = np.arange(issues[0] - run_up - cases + 1, issues[-1] + reach)
        # A step that is no case is masked; a neighbour's targets keep the loss finite.
        targets = targets[issues.searchsorted(steps).clip(max=len(issues) - 1)]
        is_case = np.isin(steps, issues)
        targets[~is_case, -1] = 0
        starts = np.arange(run_up, len(steps) - reach + 1, cases)
        starts = starts[sliding_window_view(is_case, reach)[starts].any(axis=1)]
        return cls(rows[steps.clip(0, issues[-1])], targets, starts, constants)


def outputs_at(network: nn.Module, rows: Tensor, starts: Tensor, sequences: Sequences) -> Tensor:
    """The backbone's outputs, as (cases, outputs), on the sequences whose cases begin at `starts`.

    The first row stands in for any before it, and the last for any after.
    """
    offsets = torch.arange(-sequences.run_up, sequences.cases, device=rows.device)
    steps = (_sent(starts, rows.device)[:, None] + offsets).clamp(0, len(rows) - 1)
    windows = rows.index_select(0, steps.flatten()).view(*steps.shape, -1)
    return network(windows) if sequences.cases == 1 else network(windows, sequences.cases)


@torch.no_grad()
def predict(network: nn.Module, rows: Tensor, starts: Tensor, sequences: Sequences) -> Tensor:
    """The same as `outputs_at` for any number of `starts`, in passes that keep memory small."""
    passes = starts.split(max(1, ROWS_PER_PASS // sum(sequences)))
    return torch.cat([outputs_at(network, rows, part, sequences) for part in passes])


def predict_in_blocks(
    network: nn.Module, rows: Tensor, issues: Positions, sequences: Sequences, first_step: int
) -> Tensor:
    """The outputs at `issues`, which share passes as they do in training.

    The blocks are fixed in the calendar, in which the first row is `first_step`, so that a
    forecast does not depend on where the record starts or on which others are made with it.
    """
    blocks, places = np.divmod(issues + first_step, sequences.cases)
    blocks, order = np.unique(blocks, return_inverse=True)
    starts = torch.tensor(blocks * sequences.cases - first_step)
    return predict(network, rows, starts, sequences)[order * sequences.cases + places]


class Period:
    """The cases of a period, with its basins laid end to end.

    Batches are chosen on the CPU, so that training never has to wait for an answer from a GPU.
    """

    def __init__(
        self, basins: Sequence[BasinCases], sequences: Sequences, device: torch.device
    ) -> None:
        self.sequences = sequences
        rows, targets, starts, _ = zip(*basins, strict=True)
        lengths = list(map(len, rows))
        offsets = np.cumsum([0, *lengths[:-1]])
        self.starts = torch.tensor(
            np.concatenate([first + part for first, part in zip(offsets, starts, strict=True)])
        )
        self._is_known = np.concatenate([part[:, -1] > 0 for part in targets])
        self.rows, self._targets, self._basin = (
            torch.as_tensor(values, device=device)
            for values in (
                np.concatenate(rows),
                np.concatenate(targets),
                np.repeat(np.arange(len(basins)), lengths),
            )
        )
        constants = np.stack([basin.constants for basin in basins], axis=-1, dtype=np.float32)
        self._constants = torch.as_tensor(constants, device=device)

    def batch(self, starts: Tensor) -> Batch:
        """The cases of the sequences that begin at `starts`."""
        chosen = (starts.numpy()[:, None] + np.arange(self.sequences.cases)).ravel()
        steps, known_at = (
            _sent(torch.from_numpy(positions), self.rows.device)
            for positions in (chosen, np.flatnonzero(self._is_known[chosen].T))
        )
        fields = self._targets.index_select(0, steps).permute(1, 2, 0).contiguous()
        constants = self._constants
        if constants.shape[-1] > 1:
            constants = constants[..., self._basin[steps]]
        return Batch(fields[:-1], fields[-1], constants, steps - int(self.starts[0]), known_at)


def _sent(values: Tensor, device: torch.device) -> Tensor:
    """Only a copy from pinned memory is sure not to wait for the GPU's queue."""
    return values if device.type == "cpu" else values.pin_memory().to(device, non_blocking=True)
