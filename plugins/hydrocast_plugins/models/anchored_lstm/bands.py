"""Remake a forecast's bands, where something besides the network tells how sure it is."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from hydrocast import Floats, Forecast


class Bands(NamedTuple):
    """Each is a number, or an array in the forecast's shape."""

    narrowing: Floats | float  # the share of the network's own width that stays
    widening: Floats | float  # the share of another size that joins it, at 5% and 95%

    def around(self, median: Floats, forecast: Forecast, size: Floats) -> dict[float, Floats]:
        """The quantiles of a `forecast`, moved to a `median` and joined with a `size` of flow."""
        floor, quantiles = np.minimum(forecast.quantiles[0.05], median).clip(max=0), {}
        for level, flow in forecast.quantiles.items():
            side = (level - 0.5) / 0.45
            own, other = self.narrowing * (flow - forecast.predicted), self.widening * side * size
            quantiles[level] = np.maximum(median + np.sign(side) * np.hypot(own, other), floor)
        return quantiles


def best_bands(
    options: tuple[Sequence[float], Sequence[float]],
    median: Floats,
    forecast: Forecast,
    size: Floats,
    came: Floats,
) -> Bands:
    """Of the narrowings and widenings in `options`, those with the least pinball loss."""
    width = forecast.quantiles[0.9] - forecast.quantiles[0.1] + np.abs(size)
    weights = 1 / (width + 0.01 * width.mean() + 1e-12)  # so that low flows count too

    def pinball(bands: Bands) -> float:
        misses = {p: came - flow for p, flow in bands.around(median, forecast, size).items()}
        return sum(float(weights @ (miss * (p - (miss < 0)))) for p, miss in misses.items())

    return min(map(Bands._make, product(*options)), key=pinball)
