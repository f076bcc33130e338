"""One forecast from the members' forecasts and their weights."""

import numpy as np

from hydrocast import Floats, Forecast

STAND_IN = 1e-12  # the weight by which a member that has none counts where no other answers


def mixed(forecasts: list[Forecast], weights: Floats) -> Forecast:
    """The weighted flow, with the mean and quantiles at their weighted distance from it.

    A member that lacks a value leaves its weight to the others. `weights` is (members, leads).
    """
    medians = np.array([forecast.predicted for forecast in forecasts])
    predicted = _average(medians, weights)

    def moved(flows: list[Floats | None]) -> Floats:
        given = np.array([np.full_like(predicted, np.nan) if f is None else f for f in flows])
        lowest = np.fmin.reduce([*given, predicted]).clip(max=0)
        return np.maximum(predicted + _average(given - medians, weights), lowest)

    means = [forecast.mean for forecast in forecasts]
    offered = [set(forecast.quantiles) for forecast in forecasts if forecast.quantiles]
    levels = sorted(set.intersection(*offered)) if offered else []
    return Forecast(
        predicted,
        moved(means) if any(mean is not None for mean in means) else None,
        {
            level: moved([forecast.quantiles.get(level) for forecast in forecasts])
            for level in levels
        },
    )


def _average(values: Floats, weights: Floats) -> Floats:
    known = np.isfinite(values)
    shares = known * (weights[:, None] + STAND_IN)
    with np.errstate(invalid="ignore"):  # NaN where no member answers
        return (shares * np.where(known, values, 0)).sum(axis=0) / shares.sum(axis=0)
