"""The size of the errors, absolute and relative."""

from dataclasses import dataclass

import numpy as np

from hydrocast import Metric, Sample
from hydrocast_plugins.metrics.efficiency import beta


@dataclass(frozen=True, kw_only=True)
class Mae(Metric):
    """Mean absolute error."""

    best = 0.0
    unit = "m³/s"

    def __call__(self, sample: Sample) -> float:
        return sample.mae


@dataclass(frozen=True, kw_only=True)
class Rmse(Metric):
    """Root mean squared error."""

    best = 0.0
    unit = "m³/s"

    def __call__(self, sample: Sample) -> float:
        return float(sample.mse**0.5)


@dataclass(frozen=True, kw_only=True)
class Mape(Metric):
    """Mean of |error| / observed, as a fraction. Steps with no flow are left out of it and of n."""

    best = 0.0

    def __call__(self, sample: Sample) -> float:
        count = self.count(sample)
        ratios = np.abs(sample.error / sample.observed)
        return float(
            (ratios if count == len(sample) else ratios[sample.observed != 0]).sum() / count
        )

    def count(self, sample: Sample) -> int:
        return int(np.count_nonzero(sample.observed))


@dataclass(frozen=True, kw_only=True)
class PercentBias(Metric):
    """Percent bias: positive when the forecast holds too much water (hydroeval's sign reversed)."""

    best = 0.0
    unit = "%"

    def __call__(self, sample: Sample) -> float:
        return 100 * (beta(sample) - 1)


PLUGINS = {"mae": Mae, "rmse": Rmse, "mape": Mape, "pbias": PercentBias}
