"""Variants of NSE and KGE that lean less on floods."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat

from hydrocast import Floats, Metric, MomentMetric, Moments, Sample
from hydrocast_plugins.metrics.efficiency import Nse, alpha, beta, efficiency


@dataclass(frozen=True, kw_only=True)
class OnLogScale(Metric):
    offset: NonNegativeFloat = 0.01
    """The share of the mean observed flow that is added before the log, to keep dry days in."""

    def logs(self, sample: Sample) -> tuple[Floats, Floats]:
        """Of the observed and the predicted flow. A negative flow counts as zero."""
        observed, predicted = sample.observed.clip(min=0), sample.predicted.clip(min=0)
        offset = self.offset * observed.mean()
        return np.log(observed + offset), np.log(predicted + offset)


@dataclass(frozen=True, kw_only=True)
class LogNse(OnLogScale):
    """NSE of ln(Q + ε), where ε is a hundredth of the mean observed flow."""

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        observed, predicted = self.logs(sample)
        return Nse()(replace(sample, observed=observed, predicted=predicted))


@dataclass(frozen=True, kw_only=True)
class KgePrime(MomentMetric):
    """KGE′ (Kling et al. 2012): KGE with the ratio of coefficients of variation in place of α."""

    best = 1.0

    def of(self, moments: Moments) -> Floats:
        return efficiency(moments.r, alpha(moments) / beta(moments), beta(moments))


@dataclass(frozen=True, kw_only=True)
class NonParametricKge(Metric):
    """KGE of Pool et al. 2018: rank correlation, and the flow duration curve in place of α.

    Its α is 1 − ½ Σ|s/Σs − o/Σo| over the sorted flows. Tied flows share their mean rank.
    """

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        flows = sample.observed, sample.predicted
        ranks = [np.asarray(pd.Series(flow).rank(), np.float64) for flow in flows]
        spearman = replace(sample, observed=ranks[0], predicted=ranks[1]).moments.r
        observed, predicted = (np.sort(flow) / flow.sum() for flow in flows)
        overlap = 1 - np.abs(predicted - observed).sum() / 2
        return float(efficiency(spearman, overlap, beta(sample.moments)))


PLUGINS = {"log_nse": LogNse, "kge_prime": KgePrime, "kge_np": NonParametricKge}
