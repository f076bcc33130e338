"""The forecasts that take no skill, against which every model is judged."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hydrocast.record import Floats

DAYS = 366
WINDOW_DAYS = 31


def climatology(values: Floats, times: pd.DatetimeIndex) -> Floats:
    """For each day of the year, the mean of the values within 15 days of it.

    A day with no value that near takes the overall mean. Index it with `calendar_day`.
    """
    known = ~np.isnan(values)
    if not known.any():
        return np.full(DAYS, np.nan)
    days = calendar_day(times)[known]
    sums, counts = (
        np.convolve(
            np.pad(np.bincount(days, weights, DAYS), WINDOW_DAYS // 2, "wrap"),
            np.ones(WINDOW_DAYS),
            "valid",
        )
        for weights in (values[known], None)
    )
    return np.where(counts > 0, sums / counts.clip(min=1), values[known].mean())


def calendar_day(times: pd.DatetimeIndex) -> np.ndarray:
    """0 for 1 January, up to 365."""
    return np.asarray(times.day_of_year) - 1


def persistence_quantiles(
    training_flow: Floats, issue_flow: Floats, lead: int, levels: Iterable[float]
) -> dict[float, Floats]:
    """Persistence with intervals: the issue flow times quantiles of past ratios over the lead.

    A hundredth of the mean flow is added to both sides of each ratio, for dry days.
    """
    levels = list(levels)
    if not levels or np.isnan(training_flow[lead:] + training_flow[:-lead]).all():
        return {}
    offset = max(0.01 * float(np.nanmean(training_flow)), 1e-9)
    flow = training_flow.clip(min=0) + offset
    ratios = np.nanquantile(flow[lead:] / flow[:-lead], levels)
    return {
        level: ((issue_flow + offset) * ratio - offset).clip(min=0)
        for level, ratio in zip(levels, ratios, strict=True)
    }
