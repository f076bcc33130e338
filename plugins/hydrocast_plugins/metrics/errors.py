"""The size of the errors, absolute and relative."""

from dataclasses import dataclass

import numpy as np

from hydrocast import Floats, MomentMetric, Moments
from hydrocast_plugins.metrics.efficiency import beta


@dataclass(frozen=True, kw_only=True)
class Mae(MomentMetric):
    """Mean absolute error."""

    best = 0.0
    unit = "m³/s"

    def of(self, moments: Moments) -> Floats:
        return moments.mae


@dataclass(frozen=True, kw_only=True)
class Rmse(MomentMetric):
    """Root mean squared error."""

    best = 0.0
    unit = "m³/s"

    def of(self, moments: Moments) -> Floats:
        return np.sqrt(moments.mse)


@dataclass(frozen=True, kw_only=True)
class Mape(MomentMetric):
    """Mean of |error| / observed, as a fraction. Steps with no flow are left out of it and of n."""

    best = 0.0

    def of(self, moments: Moments) -> Floats:
        return moments.mape

    def steps(self, moments: Moments) -> Floats:
        return moments.wet_steps


@dataclass(frozen=True, kw_only=True)
class PercentBias(MomentMetric):
    """Percent bias: positive when the forecast holds too much water (hydroeval's sign reversed)."""

    best = 0.0
    unit = "%"

    def of(self, moments: Moments) -> Floats:
        return 100 * (beta(moments) - 1)


PLUGINS = {"mae": Mae, "rmse": Rmse, "mape": Mape, "pbias": PercentBias}
