"""Running statistics of a series, and rough water stores. None looks ahead, or back for ever."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hydrocast import Floats

ALL_SNOW, ALL_RAIN = -2.0, 2.0  # °C


def before(values: Floats, steps: int = 1) -> Floats:
    """Each value so many steps earlier; the first stands in for any before it."""
    return np.concatenate([np.full(steps, values[0]), values])[: len(values)]


def lowest(values: Floats, steps: int) -> Floats:
    """The least of the last so many values."""
    covered = 1
    while covered < steps:
        values = np.minimum(values, before(values, min(covered, steps - covered)))
        covered *= 2
    return values


def means(values: NDArray[Any], spans: tuple[int, ...]) -> list[Floats]:
    """Over the last so many steps, for each of the `spans`; at first, over those there are."""
    total, steps = np.cumsum(values), np.arange(1, len(values) + 1)
    padded = np.concatenate([np.zeros(max(spans)), total])
    return [
        (total - padded[-span - len(total) : -span]) / np.minimum(steps, span) for span in spans
    ]


def store(inflow: Floats, steps: int) -> Floats:
    """What is left in a store that never falls below empty, and was empty `steps` ago."""
    total = np.cumsum(inflow)
    return total - lowest(total, steps)


def liquid(precip: Floats, temp: Floats) -> Floats:
    """The part of the precipitation that falls as rain."""
    return precip * ((temp - ALL_SNOW) / (ALL_RAIN - ALL_SNOW)).clip(0, 1)


def mean_temperature(mean: Floats | None, low: Floats | None, high: Floats | None) -> Floats | None:
    return (low + high) / 2 if mean is None and low is not None and high is not None else mean
