"""The training cases of one basin or many, and the loss on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hydrocast import Array, Floats, Loss, Record, Training
from hydrocast_plugins.losses.blend import Blend
from hydrocast_plugins.models.anchored_lstm.features import RECURRENT, WINDOW
from hydrocast_plugins.models.anchored_lstm.river import LEVELS, River, cases
from hydrocast_plugins.toolkit.scaling import Target

RUN_UP = 2  # steps that the LSTM reads before a sequence's first case
SMALLEST_ERROR = 1e-6
QUANTILE_WEIGHT = 0.5
SQUARED_WEIGHT = 0.5  # of the mean's error


class Basin(NamedTuple):
    record: Record
    training: Training
    river: River
    anchor: Floats
    inputs: NDArray[np.float32]

    @property
    def target(self) -> Target:
        return Target.of(self.training.task.loss, self.record.observed[self.training.train])


def terms(loss: Loss, simulated: Array, observed: Array) -> list[tuple[float, Array]]:
    """The parts of a loss that is a sum over samples, with their weights. Any other has none."""
    if isinstance(loss, Blend):
        return loss.terms(simulated, observed)
    errors = loss.errors(simulated, observed)
    return [] if errors is None else [(1.0, errors)]


class Objective:
    """A period as sequences of WINDOW cases, which share one pass of the LSTM.

    Each error is divided by the anchor's own in training, so every basin and lead counts alike.
    """

    def __init__(self, basins: Sequence[Basin], period: str, device: torch.device) -> None:
        def tensor(values: Array) -> Tensor:
            return torch.as_tensor(values, dtype=torch.float32, device=device)

        self._loss = basins[0].training.task.loss
        inputs, outcomes = zip(*(_rows(basin, period) for basin in basins), strict=True)
        self._inputs, self._outcomes = (tensor(np.concatenate(p)) for p in (inputs, outcomes))
        self._scales = tensor(np.stack([_scales(basin) for basin in basins], axis=-1))
        lengths = torch.tensor([len(rows) for rows in inputs], device=device)
        self._basin = torch.repeat_interleave(lengths)
        self._steps = torch.arange(-RUN_UP, WINDOW, device=device)[:, None]
        self._tilts = tensor(LEVELS)[:, None, None] * 2 - 1
        # Only the sequences that hold a case, wherever a shift puts them.
        is_case = self._outcomes[:, -1].any(dim=1)
        starts = torch.arange(RUN_UP, len(is_case) - 2 * WINDOW + 1, WINDOW, device=device)
        self._starts = starts[is_case.unfold(0, 2 * WINDOW, 1)[starts].any(dim=1)]

    def __len__(self) -> int:
        return len(self._starts)

    def __call__(self, network: nn.Module, sequences: Tensor) -> Tensor | None:
        shift = int(torch.randint(WINDOW, ())) if network.training else 0
        steps = self._steps + (self._starts[sequences] + shift)
        rows = self._inputs.index_select(0, steps.flatten())
        own = steps[RUN_UP:].flatten()
        base, target, ratio, known = (
            self._outcomes.index_select(0, own).permute(1, 2, 0).contiguous()
        )
        if not (count := int(known.sum())):
            return None
        scales = (
            self._scales if self._scales.shape[-1] == 1 else self._scales[..., self._basin[own]]
        )
        usual, offset, scale, deviance, squared, *references = scales
        recent = rows.view(*steps.shape, -1)[..., :RECURRENT]
        median, mean, spread = network(recent, rows[-len(own) :], usual)

        simulated = self._loss.transform((base * median.exp() - offset).relu()) / scale
        # The Poisson deviance, whose best forecast keeps the volume of water.
        grown = ratio.exp()
        excess = (mean.exp() - grown) * base
        errors = (excess + (ratio - mean) * (grown * base)) / deviance
        errors = errors.addcdiv(excess * excess, squared, value=SQUARED_WEIGHT)
        miss = ratio - median.detach() - spread
        pinball = torch.addcmul(miss.abs(), miss, self._tilts).sum(dim=0)
        errors = errors.addcdiv(pinball, usual, value=QUANTILE_WEIGHT)
        parts = terms(self._loss, simulated, target)
        for (weight, part), reference in zip(parts, references, strict=True):
            errors = errors.addcdiv(part, reference, value=weight)
        total = errors.flatten() @ known.flatten() / count
        if parts or count < 2:
            return total
        anchored = self._loss.transform((base - offset).relu()) / scale
        own_loss, anchors = (
            self._loss.distance(flow[known > 0], target[known > 0])
            for flow in (simulated, anchored)
        )
        return total + own_loss / anchors.clamp(min=SMALLEST_ERROR)

    def whole(self, network: nn.Module) -> float:
        """The loss over the period, in passes that keep memory small."""
        passes = torch.arange(len(self), device=self._starts.device).split(1024)
        return sum(float(self(network, part) or 0) * len(part) for part in passes) / len(self)


def _rows(basin: Basin, period: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The inputs and outcomes of each step, between margins that hold no case."""
    issues, flows = cases(basin.record, basin.training, period)
    first = issues[0] - RUN_UP - WINDOW
    steps = np.arange(first, issues[-1] + 3 * WINDOW).clip(0, issues[-1])
    anchor = basin.anchor[steps].clip(min=0)
    observed = np.full((len(steps), flows.shape[1]), np.nan)
    observed[issues - first] = flows
    known = ~np.isnan(observed)
    observed = np.where(known, observed, anchor[:, None])
    base = np.broadcast_to(anchor[:, None] + basin.river.offset, observed.shape)
    fields = [base, basin.target.encode(observed), basin.river.ratios(observed, anchor), known]
    return basin.inputs[steps], np.stack(fields, axis=1, dtype=np.float32)


def _scales(basin: Basin) -> Floats:
    """A column for each lead: the basin's scales, then each kind of error that the anchor makes."""
    river, target = basin.river, basin.target
    issues, flows = cases(basin.record, basin.training, "train")
    anchor = basin.anchor[issues].clip(min=0)
    columns = []
    for usual, flow, ratio in zip(river.usual, flows.T, river.ratios(flows, anchor).T, strict=True):
        known = ~np.isnan(flow)
        now, flow, ratio = anchor[known], flow[known], ratio[known]
        deviance = ((now + river.offset) * (np.exp(ratio) * (ratio - 1) + 1)).mean()
        parts = terms(target.loss, target.encode(now), target.encode(flow))
        errors = (max(part.mean(), SMALLEST_ERROR) for _, part in parts)
        floor = SMALLEST_ERROR * river.norms.flow
        of_mean = max(deviance, floor), max(((flow - now) ** 2).mean(), floor * river.norms.flow)
        columns.append([usual, river.offset, target.scale, *of_mean, *errors])
    return np.array(columns).T
