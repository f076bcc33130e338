"""What a weather forecast says of the weather to come, and how far to trust it.

Both are learnt from the river's own archive, for each day of a run. The forecast is brought to the
form of those in pretraining: rain that varies as real rain does, with errors that owe nothing to
the rain before.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hydrocast import RAIN_CORRELATION, TEMP_ERROR, Array, Floats, State
from hydrocast_plugins.models.anchored_lstm.pretrained.daily import Daily, correlation
from hydrocast_plugins.models.anchored_lstm.pretrained.forecasts import (
    DAYS,
    PAST_TERMS,
    TERMS,
    Forecasts,
)

PREFIX = "trust."
DOUBT = 20  # in days; it draws the figures of a small archive towards the usual ones
FEWEST_DAYS = 60
LEAST = 0.03  # at 0, the network would take the day for absent
WORTH = 0.8  # a power; a real forecast errs much in timing, which the flow forgives
LEVELS = np.concatenate([np.linspace(0, 0.9, 19), [0.94, 0.97, 0.99, 1]])


def temp_trust(error: Array) -> Array:
    """An `error` in °C, as a trust that falls from 1."""
    return 1 / (1 + error / 3)


@dataclass(frozen=True)
class Trust:
    """Each field has a row for each day of a run."""

    weights: Floats  # of the terms, which correct the forecast's rain
    forecast_roots: Floats  # the quantiles of that rain
    observed_roots: Floats
    rain_correlation: Floats
    temp_error: Floats

    @classmethod
    def usual(cls) -> Self:
        """For a river with no archive."""
        same, errors = np.tile(LEVELS, (DAYS, 1)), map(np.array, (RAIN_CORRELATION, TEMP_ERROR))
        return cls(np.zeros((DAYS, TERMS)), same, same.copy(), *errors)

    @classmethod
    def of(cls, forecasts: Forecasts, daily: Daily) -> Self:
        """From the forecasts that were out on each of a record's days."""
        trust, valid = cls.usual(), np.indices(forecasts.days.shape).sum(axis=0) + 1
        precip, temp = (values.take(valid, mode="clip") for values in daily.weather())
        for day in range(DAYS):
            is_case = (forecasts.days == day) & (valid < len(daily.days))
            count = len(np.unique(valid[is_case]))
            if len(errors := (forecasts.temp - temp)[is_case & np.isfinite(forecasts.temp)]):
                trust.temp_error[day] = _blend(TEMP_ERROR[day], errors.std(), count)
            is_case &= np.isfinite(forecasts.rain)
            if count >= FEWEST_DAYS and precip[is_case].any() and forecasts.rain[is_case].any():
                cases = Forecasts._make(values[is_case] for values in forecasts)
                trust._learn_rain(day, cases, np.sqrt(precip[is_case]), count)
        return trust

    def _learn_rain(self, day: int, cases: Forecasts, came: Floats, count: int) -> None:
        weights = _ridge(cases.terms, came - cases.rain, DOUBT * len(came) / count)
        # The network has the past rain already, and must not count it twice.
        past = np.column_stack([cases.terms[:, :PAST_TERMS], came])
        weights[:PAST_TERMS] -= _ridge(past, cases.rain + cases.terms @ weights, 1)[:PAST_TERMS]
        rain = cases.rain + cases.terms @ weights
        self.weights[day] = weights
        self.forecast_roots[day], self.observed_roots[day] = np.quantile([rain, came], LEVELS, 1).T
        found = max(correlation(rain, came), LEAST) ** WORTH
        self.rain_correlation[day] = _blend(RAIN_CORRELATION[day], found, count)

    @classmethod
    def from_state(cls, state: State) -> Self:
        saved = {
            name.removeprefix(PREFIX): state[name] for name in state if name.startswith(PREFIX)
        }
        return cls(**saved) if saved else cls.usual()

    def state(self) -> State:
        return {PREFIX + name: values for name, values in vars(self).items()}

    def __call__(self, forecasts: Forecasts) -> tuple[Floats, Floats, Floats, Floats]:
        """The rain, the temperature and the trust in each, as (issues, leads)."""
        days = forecasts.days
        root = forecasts.rain + (forecasts.terms * self.weights[days]).sum(axis=-1)
        for day, (ours, real) in enumerate(
            zip(self.forecast_roots, self.observed_roots, strict=True)
        ):
            found = root[days == day]
            beyond = np.maximum((found - ours[0]) / (ours[-1] - ours[0] or 1), 1)
            root[days == day] = np.interp(found, ours, real) * beyond
        of_rain = self.rain_correlation[days]
        return root**2, forecasts.temp, of_rain, temp_trust(self.temp_error)[days]


def _blend(usual: float, found: float, days: int) -> float:
    return (DOUBT * usual + days * found) / (DOUBT + days)


def _ridge(terms: Floats, targets: Floats, doubt: float) -> Floats:
    sizes = np.diag(terms.var(axis=0) + 1e-6)
    return np.asarray(np.linalg.solve(terms.T @ terms + doubt * sizes, terms.T @ targets), float)
