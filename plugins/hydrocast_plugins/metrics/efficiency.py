"""NSE (Nash and Sutcliffe 1970), and KGE with its three parts (Gupta et al. 2009)."""

import math
from dataclasses import dataclass

from hydrocast import Metric, Sample


@dataclass(frozen=True, kw_only=True)
class Nse(Metric):
    """Nash–Sutcliffe efficiency: 1 − MSE / variance of the observed flow."""

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        return 1 - sample.mse / sample.moments.observed_std**2


@dataclass(frozen=True, kw_only=True)
class Correlation(Metric):
    """Pearson's correlation r."""

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        return sample.moments.r


@dataclass(frozen=True, kw_only=True)
class Alpha(Metric):
    """α: the standard deviation of the forecast over that of the observed flow."""

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        return alpha(sample)


@dataclass(frozen=True, kw_only=True)
class Beta(Metric):
    """β: the mean of the forecast over that of the observed flow."""

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        return beta(sample)


@dataclass(frozen=True, kw_only=True)
class Kge(Metric):
    """Kling–Gupta efficiency: 1 − √((r−1)² + (α−1)² + (β−1)²)."""

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        return efficiency(sample.moments.r, alpha(sample), beta(sample))


def alpha(sample: Sample) -> float:
    return sample.moments.predicted_std / sample.moments.observed_std


def beta(sample: Sample) -> float:
    return sample.moments.predicted_mean / sample.moments.observed_mean


def efficiency(correlation: float, variability: float, bias: float) -> float:
    return 1 - math.hypot(correlation - 1, variability - 1, bias - 1)


PLUGINS = {"nse": Nse, "kge": Kge, "r": Correlation, "alpha": Alpha, "beta": Beta}
