"""Scores of a probabilistic forecast. A model without quantiles, or a mean, gets none of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hydrocast import Floats, Metric, Sample
from hydrocast_plugins.metrics.errors import PercentBias
from hydrocast_plugins.metrics.skill import MseSkill


@dataclass(frozen=True, kw_only=True)
class OfQuantiles(Metric):
    best = 0.0
    unit = "m³/s"

    def applies(self, sample: Sample) -> bool:
        return bool(sample.quantiles)


@dataclass(frozen=True, kw_only=True)
class Pinball(OfQuantiles):
    """Pinball loss, averaged over the model's quantile levels.

    At level τ, an observation above the quantile costs τ times the distance, and one below it
    1 − τ times. Only models with the same levels can be compared by it.
    """

    def __call__(self, sample: Sample) -> float:
        levels = np.array(list(sample.quantiles))[:, None]
        above = sample.observed - np.array(list(sample.quantiles.values()))
        return float(np.maximum(levels * above, (levels - 1) * above).mean())


@dataclass(frozen=True, kw_only=True)
class Crps(OfQuantiles):
    """Continuous ranked probability score, which for a forecast with no spread is the MAE.

    The distribution is drawn in straight lines through the quantiles and the median, and has
    nothing beyond the outer two. Its score is exact, so leaving levels out brings no gain.
    """

    def __call__(self, sample: Sample) -> float:
        return crps({0.5: sample.predicted, **sample.quantiles}, sample.observed)


@dataclass(frozen=True, kw_only=True)
class CrpsSkill(Metric):
    """1 − CRPS / CRPS of persistence with intervals from the training period's changes in flow."""

    best = 1.0

    def applies(self, sample: Sample) -> bool:
        return bool(sample.quantiles and sample.reference_quantiles)

    def __call__(self, sample: Sample) -> float:
        reference = crps({0.5: sample.reference, **sample.reference_quantiles}, sample.observed)
        return 1 - Crps()(sample) / reference


@dataclass(frozen=True, kw_only=True)
class Coverage(Metric):
    """The share of observations from the 5% quantile to the 95% quantile, both included."""

    best = 0.9

    def applies(self, sample: Sample) -> bool:
        return {0.05, 0.95} <= sample.quantiles.keys()

    def __call__(self, sample: Sample) -> float:
        low, high = sample.quantiles[0.05], sample.quantiles[0.95]
        return float(((low <= sample.observed) & (sample.observed <= high)).mean())


@dataclass(frozen=True, kw_only=True)
class OfMean(Metric):
    def applies(self, sample: Sample) -> bool:
        return sample.mean is not None

    @staticmethod
    def with_mean(sample: Sample) -> Sample:
        assert sample.mean is not None
        return replace(sample, predicted=sample.mean)


@dataclass(frozen=True, kw_only=True)
class MeanMseSkill(OfMean):
    """MSE skill of a probabilistic model's mean; `mse_skill` is that of its median."""

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        return MseSkill()(self.with_mean(sample))


@dataclass(frozen=True, kw_only=True)
class MeanPercentBias(OfMean):
    """Percent bias of a probabilistic model's mean: positive when it holds too much water."""

    best = 0.0
    unit = "%"

    def __call__(self, sample: Sample) -> float:
        return PercentBias()(self.with_mean(sample))


def crps(quantiles: Mapping[float, Floats], observed: Floats) -> np.float64:
    """Twice the pinball loss, integrated over the level τ: 2 ∫ (max(e, 0) − τe) dτ.

    The quantile's error e is a straight line in τ from one level to the next.
    """
    levels = np.array([0, *sorted(quantiles), 1])
    flows = [quantiles[level] for level in levels[1:-1]]
    errors = np.array([flows[0], *flows, flows[-1]]) - observed
    positive = errors.clip(min=0)
    rise = np.diff(errors, axis=0)
    share_positive = np.divide(np.diff(positive, axis=0), rise, np.ones_like(rise), where=rise != 0)
    too_high = (share_positive * (positive[:-1] + positive[1:])).mean(axis=1) / 2
    low, high, means = levels[:-1], levels[1:], errors.mean(axis=1)
    weighted = (means[:-1] * (2 * low + high) + means[1:] * (low + 2 * high)) / 6
    return np.float64(2 * (high - low).dot(too_high - weighted))


PLUGINS = {
    "pinball": Pinball,
    "crps": Crps,
    "crps_skill": CrpsSkill,
    "coverage": Coverage,
    "mean_mse_skill": MeanMseSkill,
    "mean_pbias": MeanPercentBias,
}
