"""Widen the intervals of a model that was fitted on the observed weather ahead.

Live, its weather ahead is a forecast. So it is run on weather that might come in its place.
"""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from hydrocast.data.record import DAY, Record
from hydrocast.data.usual_errors import RAIN_CORRELATION, TEMP_ERROR
from hydrocast.data.variables import Floats, Positions, columns_of
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.evaluation.references import calendar_day
from hydrocast.interfaces.forecast import Forecast

DRAWS, ERRORS = 60, 50  # of the weather, and for each of the model's error
SEASON_DAYS = 20
AMOUNT_ERROR = 0.5  # of the log of a storm's size


def with_weather_errors(
    forecast: Forecast, forecaster: Forecaster, raw: Record, issue: int, past: pd.DataFrame
) -> Forecast:
    """`past` is the record that the model knew. Weather that stands in it is no forecast."""
    weather = raw.weather.columns.intersection(forecaster.inputs)
    ahead = raw.data[weather].iloc[issue + 1 : issue + 1 + forecaster.task.leads[-1]]
    if len(forecast.quantiles) < 2 or np.allclose(ahead, past[weather].reindex(ahead.index)):
        return forecast
    rng, days = np.random.default_rng(0), np.arange(len(ahead)) // max(DAY // raw.step, 1)
    rain, temps = columns_of(["precip"], weather), columns_of(["temp", "tmin", "tmax"], weather)
    flows = []
    for other in _rain_of_other_years(past[rain], pd.DatetimeIndex(ahead.index), rng):
        data = raw.data.copy()
        data.loc[ahead.index, rain] = _possible_rain(ahead[rain].to_numpy(), other, days, rng)
        data.loc[ahead.index, temps] += (
            rng.normal() * np.take(TEMP_ERROR, days, mode="clip")[:, None]
        )
        flows.append(forecaster.forecast(replace(raw, data=data), np.array([issue])).predicted[0])
    # The model's own error comes on top of each, as a normal curve through its outer quantiles.
    (low, below), *_, (high, above) = sorted(forecast.quantiles.items())
    scores = rng.standard_normal((ERRORS, DRAWS, 1))
    sizes = (
        (flow - forecast.predicted) / NormalDist().inv_cdf(p)
        for p, flow in [(low, below), (high, above)]
    )
    possible = np.array(flows) + scores * np.where(scores < 0, *sizes)
    quantiles = {}
    for level, flow in forecast.quantiles.items():
        found = np.quantile(possible, level, axis=(0, 1))
        quantiles[level] = (
            np.maximum(found, flow) if level > 0.5 else found.clip(flow.clip(max=0), flow)
        )
    return replace(forecast, quantiles=quantiles)


def _rain_of_other_years(
    rain: pd.DataFrame, times: pd.DatetimeIndex, rng: np.random.Generator
) -> Floats:
    """Stretches as long as `times`, from the nearest season, as (draws, steps, columns)."""
    apart = np.abs(
        (calendar_day(pd.DatetimeIndex(rain.index)) - times[0].day_of_year + 183) % 366 - 183
    )
    firsts = rng.choice(np.flatnonzero(apart <= apart.min() + SEASON_DAYS), DRAWS)
    return (
        rain.fillna(0).to_numpy().take(firsts[:, None] + np.arange(len(times)), axis=0, mode="wrap")
    )


def _possible_rain(
    forecast: Floats, other: Floats, days: Positions, rng: np.random.Generator
) -> Floats:
    """On each day the forecast comes true, but for its size, or else unrelated rain does."""
    comes_true = rng.random(days[-1] + 1)[days] < np.take(RAIN_CORRELATION, days, mode="clip") ** 2
    rain = np.where(comes_true[:, None], forecast * rng.lognormal(0, AMOUNT_ERROR), other)
    return rain.clip(min=0)
