"""A corrected forecast's intervals, from its own errors out of sample."""

import numpy as np

from hydrocast import Floats, Forecast


def sizes(own: Forecast, median: Floats, their_spread: Floats) -> Floats:
    """What an error may grow with, along a last axis."""
    width = own.quantiles[0.9] - own.quantiles[0.1]
    return np.abs(np.stack([width, median, median - own.predicted, their_spread], axis=-1))


def fit_spread(sizes: Floats, errors: Floats, levels: list[float]) -> tuple[Floats, Floats]:
    """Weights that make a scale of the `sizes`, and the errors' quantiles and mean in it."""
    from scipy.optimize import nnls

    total = _floored(sizes.sum(axis=1))  # so that low flows count too
    weights = nnls(sizes / total[:, None], np.abs(errors) / total)[0]
    weights += 0.01 * weights.sum()  # no size may be trusted alone
    scale = _floored(sizes @ weights)
    quantiles = np.quantile(errors / scale, levels)
    # The median is settled, and the bands stay on its two sides.
    quantiles = np.where(np.less(levels, 0.5), quantiles.clip(max=0), quantiles.clip(min=0))
    return weights, np.append(quantiles, errors.sum() / scale.sum())


def spread_out(own: Forecast, median: Floats, scale: Floats, shape: Floats) -> Forecast:
    """`shape` has a row from `fit_spread` for each lead."""
    floor = np.minimum(own.quantiles[0.05], median).clip(max=0)
    *flows, mean = (np.maximum(median + scale * factor, floor) for factor in shape.T)
    return Forecast(median, mean, dict(zip(sorted(own.quantiles), flows, strict=True)))


def _floored(scale: Floats) -> Floats:
    return np.maximum(scale, 0.01 * scale.mean() + 1e-12)
