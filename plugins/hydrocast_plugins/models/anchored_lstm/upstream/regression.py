"""A regression of the network's error on the water that is on its way, for one lead."""

from typing import NamedTuple, Self

import numpy as np

from hydrocast import Floats, Forecast
from hydrocast_plugins.models.anchored_lstm.bands import Bands, best_bands

ROUNDS = 8
CASES_PER_TERM = 8
FEWEST_TO_CHOOSE = 30
DOUBT = 1  # in cases; it draws each weight towards none
SMALLEST_ERROR = 0.02  # of the usual one
SHARES = (0.0, 0.5, 0.75, 1.0)  # of the regression's weights
NARROWINGS = (0.003, 0.01, 0.03, 0.1, 0.3, 0.5, 0.65, 0.8, 0.9, 1.0)
WIDENINGS = (0.0, 0.15, 0.4)


class Cases(NamedTuple):
    """The issue times of a period, at one lead."""

    terms: Floats  # (issues, terms), with NaN where a gauge is silent
    flow: Floats  # what came
    forecast: Forecast  # the network's

    @property
    def miss(self) -> Floats:
        return self.flow - self.forecast.predicted

    def with_terms(self, used: np.ndarray) -> Cases:
        """Those that have all the `used` terms."""
        whole = np.isfinite(self.terms[:, used]).all(axis=1)
        return Cases(self.terms[np.ix_(whole, used)], self.flow[whole], self.forecast.select(whole))


class Regression(NamedTuple):
    weights: Floats  # of all terms; 0 for those of the gauges that it does without
    bands: Bands
    error: float  # in validation, as a share of the network's

    @classmethod
    def of(cls, train: Cases, validation: Cases, used: np.ndarray) -> Self | None:
        """On the `used` terms; None if they have too few cases, or validation shows no gain."""
        train, later = train.with_terms(used), validation.with_terms(used)
        if len(train.flow) < CASES_PER_TERM * used.sum() or len(later.flow) < FEWEST_TO_CHOOSE:
            return None
        found = least_absolute(train.terms, train.miss)
        correction = later.terms @ found
        errors = np.abs(later.miss - np.multiply.outer(SHARES, correction)).sum(axis=1)
        if not (share := SHARES[errors.argmin()]):
            return None
        weights = np.zeros(len(used))
        weights[used] = share * found
        median, size = moved(later.forecast, share * correction), share * correction
        bands = best_bands((NARROWINGS, WIDENINGS), median, later.forecast, size, later.flow)
        return cls(weights, bands, errors.min() / errors[0])


def corrected(forecast: Forecast, correction: Floats, bands: Bands) -> Forecast:
    """The bands narrow by what the gauges explain, and widen with a large correction."""
    assert forecast.mean is not None
    median = moved(forecast, correction)
    quantiles = bands.around(median, forecast, correction)
    mean = median + bands.narrowing * (forecast.mean - forecast.predicted)
    return Forecast(median, np.maximum(mean, quantiles[0.05].clip(max=0)), quantiles)


def moved(forecast: Forecast, correction: Floats) -> Floats:
    """No correction dries up a river that flows."""
    lowest = np.minimum(forecast.quantiles[0.05], forecast.predicted / 10)
    return np.maximum(forecast.predicted + correction, lowest)


def least_absolute(terms: Floats, targets: Floats) -> Floats:
    """By least squares, whose cases are weighted anew in each round."""
    left, size = targets, np.abs(targets).mean() or 1
    for _ in range(ROUNDS):
        weighted = terms.T / np.abs(left).clip(min=SMALLEST_ERROR * np.abs(left).mean() + 1e-12)
        products = weighted @ terms
        # The doubt fades where the terms explain all, as on a reach with no inflow.
        doubt = DOUBT * np.abs(left).mean() / size
        products += np.diag(doubt * np.diag(products) / len(terms) + 1e-9)
        weights = np.linalg.solve(products, weighted @ targets)
        left = targets - terms @ weights
    return np.asarray(weights, float)
