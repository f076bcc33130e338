"""The loss on the median, the mean and the quantiles together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hydrocast import Array, Floats, Positions, Training
from hydrocast_plugins.models.anchored_lstm.head import log_ratios
from hydrocast_plugins.models.anchored_lstm.ratios import LEVELS, RatioScale
from hydrocast_plugins.toolkit.neural.parts import Basin, Batch, Objective
from hydrocast_plugins.toolkit.scaling import Target

SMALLEST_ERROR = 1e-6
QUANTILE_WEIGHT = 0.5
SQUARED_WEIGHT = 0.5  # of the mean's error
TILTS = 2 * torch.tensor(LEVELS)[:, None, None] - 1  # of the pinball loss


class Targets(NamedTuple):
    """Each is (issues, leads) for a basin, and (leads, cases) in a batch."""

    base: Array  # the anchor, plus the offset for dry days
    transformed: Array  # the observed flow, as the loss transforms it
    ratio: Array  # the log of the observed flow's ratio to the anchor


class Constants(NamedTuple):
    """Each is a number for one basin and lead, and (leads, cases or 1) in a batch."""

    usual: Array  # the size of a log ratio
    offset: Array  # the flow that is added for dry days
    scale: Array  # the spread of the transformed flow
    deviance: Array  # the anchor's Poisson deviance
    squared: Array  # the anchor's squared error


class RatioObjective(Objective):
    """Each error is divided by the anchor's in training, so every basin and lead counts alike."""

    def targets(self, basin: Basin, issues: Positions, flows: Floats) -> Sequence[Floats]:
        scale, anchor = RatioScale.of(basin.state), basin.flow[issues].clip(min=0)
        flows = np.where(np.isnan(flows), anchor[:, None], flows)
        base = np.broadcast_to(anchor[:, None] + scale.offset, flows.shape)
        return Targets(base, self.loss.transform(flows), scale.ratios(flows, anchor))

    def constants(self, basin: Basin, training: Training) -> Floats:
        """`Constants`, followed by the anchor's error of each kind that the loss has."""
        scale = RatioScale.of(basin.state)
        target = Target.of(self.loss, basin.record.observed[training.train])
        issues, flows = basin.examples(training.train)
        anchor, columns = basin.flow[issues].clip(min=0), []
        ratios, floor = scale.ratios(flows, anchor), SMALLEST_ERROR * scale.mean_flow
        for lead, usual in enumerate(basin.state["usual"]):
            known = ~np.isnan(flows[:, lead])
            now, flow, ratio = anchor[known], flows[known, lead], ratios[known, lead]
            deviance = max(((now + scale.offset) * (np.exp(ratio) * (ratio - 1) + 1)).mean(), floor)
            squared = max(((flow - now) ** 2).mean(), floor * scale.mean_flow)
            kinds = self.loss.weighted_errors(target.encode(now), target.encode(flow))
            constants = Constants(usual, scale.offset, target.scale, deviance, squared)
            columns.append([*constants, *(max(kind.mean(), SMALLEST_ERROR) for _, kind in kinds)])
        return np.array(columns).T

    def __call__(self, outputs: Tensor, batch: Batch, is_training: bool) -> Tensor:
        (base, transformed, ratio), known = Targets(*batch.targets), batch.known
        basin = Constants(*batch.constants[: len(Constants._fields)])
        median, mean, spread = log_ratios(outputs, basin.usual)

        def on_loss_scale(flow: Tensor) -> Tensor:
            return self.loss.transform((flow - basin.offset).relu()) / basin.scale

        # The mean: the Poisson deviance and the squared error, which both keep the volume.
        grown = ratio.exp()
        excess = (mean.exp() - grown) * base
        errors = (excess + (ratio - mean) * (grown * base)) / basin.deviance
        errors = errors.addcdiv(excess * excess, basin.squared, value=SQUARED_WEIGHT)
        # The quantiles: the pinball loss.
        miss = ratio - median.detach() - spread
        pinball = torch.addcmul(miss.abs(), miss, TILTS.to(miss, non_blocking=True)).sum(dim=0)
        errors = errors.addcdiv(pinball, basin.usual, value=QUANTILE_WEIGHT)
        # The median: the user's loss.
        simulated, observed = on_loss_scale(base * median.exp()), transformed / basin.scale
        kinds = self.loss.weighted_errors(simulated, observed)
        of_anchor = batch.constants[len(Constants._fields) :]
        for (weight, kind), reference in zip(kinds, of_anchor, strict=True):
            errors = errors.addcdiv(kind, reference, value=weight)
        total = errors.flatten() @ known.flatten() / known.sum()
        if kinds or batch.known_count < 2:
            return total
        ours, anchors = (
            self.loss.distance(batch.where_known(flow), batch.where_known(observed))
            for flow in (simulated, on_loss_scale(base))
        )
        return total + ours / anchors.clamp(min=SMALLEST_ERROR)
