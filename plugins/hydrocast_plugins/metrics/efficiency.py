"""NSE (Nash and Sutcliffe 1970), and KGE with its three parts (Gupta et al. 2009)."""

from dataclasses import dataclass

import numpy as np

from hydrocast import Floats, MomentMetric, Moments


@dataclass(frozen=True, kw_only=True)
class Nse(MomentMetric):
    """Nash–Sutcliffe efficiency: 1 − MSE / variance of the observed flow."""

    best = 1.0

    def of(self, moments: Moments) -> Floats:
        return 1 - moments.mse / moments.observed_std**2


@dataclass(frozen=True, kw_only=True)
class Correlation(MomentMetric):
    """Pearson's correlation r."""

    best = 1.0

    def of(self, moments: Moments) -> Floats:
        return moments.r


@dataclass(frozen=True, kw_only=True)
class Alpha(MomentMetric):
    """α: the standard deviation of the forecast over that of the observed flow."""

    best = 1.0

    def of(self, moments: Moments) -> Floats:
        return alpha(moments)


@dataclass(frozen=True, kw_only=True)
class Beta(MomentMetric):
    """β: the mean of the forecast over that of the observed flow."""

    best = 1.0

    def of(self, moments: Moments) -> Floats:
        return beta(moments)


@dataclass(frozen=True, kw_only=True)
class Kge(MomentMetric):
    """Kling–Gupta efficiency: 1 − √((r−1)² + (α−1)² + (β−1)²)."""

    best = 1.0

    def of(self, moments: Moments) -> Floats:
        return efficiency(moments.r, alpha(moments), beta(moments))


def alpha(moments: Moments) -> Floats:
    return moments.predicted_std / moments.observed_std


def beta(moments: Moments) -> Floats:
    return moments.predicted_mean / moments.observed_mean


def efficiency(correlation: Floats, variability: Floats, bias: Floats) -> Floats:
    return 1 - np.sqrt((correlation - 1) ** 2 + (variability - 1) ** 2 + (bias - 1) ** 2)


PLUGINS = {"nse": Nse, "kge": Kge, "r": Correlation, "alpha": Alpha, "beta": Beta}
