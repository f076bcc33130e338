"""The forecasts that take no skill, against which every model is judged."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hydrocast.data.variables import Floats

DAYS = 366
WINDOW_DAYS = 31


def climatology(values: Floats, times: pd.DatetimeIndex) -> Floats:
    """For each day of the year, the mean of the values within 15 days of it.

    Args:
        values: Any quantity, with NaN for gaps.
        times: The time of each value.

    Returns:
        366 means in the unit of `values`, to be indexed with `calendar_day`. A day with no value
        that near takes the overall mean.
    """
    known = ~np.isnan(values)
    if not known.any():
        return np.full(DAYS, np.nan)
    days = calendar_day(times)[known]
    sums, counts = _in_window(days, values[known]), _in_window(days, None)
    return np.where(counts > 0, sums / counts.clip(min=1), values[known].mean())


def _in_window(days: np.ndarray, weights: Floats | None) -> np.ndarray:
    by_day = np.pad(np.bincount(days, weights, DAYS), WINDOW_DAYS // 2, "wrap")
    return np.convolve(by_day, np.ones(WINDOW_DAYS), "valid")


def calendar_day(times: pd.DatetimeIndex) -> np.ndarray:
    """The day of the year of each of the `times`: 0 for 1 January, up to 365."""
    return np.asarray(times.day_of_year) - 1


def ratio_quantiles(
    past_forecast: Floats, past_observed: Floats, forecast: Floats, levels: Iterable[float]
) -> dict[float, Floats]:
    """Empirical intervals: a forecast times quantiles of the past ratios of observed to forecast.

    A hundredth of the mean flow is added to both sides of each ratio, for dry days.
    """
    levels = list(levels)
    if not levels or np.isnan(past_forecast + past_observed).all():
        return {}
    offset = max(0.01 * float(np.nanmean(past_observed)), 1e-9)
    past = (past_observed.clip(min=0) + offset) / (past_forecast.clip(min=0) + offset)
    return {
        level: ((forecast + offset) * ratio - offset).clip(min=0)
        for level, ratio in zip(levels, np.nanquantile(past, levels), strict=True)
    }
