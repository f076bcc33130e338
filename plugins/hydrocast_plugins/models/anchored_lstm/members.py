"""Flow members: draws from each lead's calibrated forecast, in the order that the weather gives.

This is ensemble copula coupling (Schefzik et al. 2013). A member that is high at one lead then
tends to be so at the next, which is what an interval for a volume needs.
"""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from hydrocast import Floats, Forecast, Positions, Record
from hydrocast_plugins.models.anchored_lstm.ensemble import Network

FEWEST = 21  # members, so that a single weather forecast or none also gives enough
NORMAL = NormalDist()


def with_members(
    forecast: Forecast, record: Record, issues: Positions, network: Network
) -> Forecast:
    """`network` forecasts the same `issues` from a record with other weather."""
    medians = forecast.predicted[..., None]
    if record.weather_runs and record.weather_runs.values.shape[2] > 1:
        runs = record.weather_runs.reaching(record.times[issues[0]], record.step)
        single = (replace(runs, values=v) for v in np.split(runs.values, runs.values.shape[2], 2))
        records = (replace(record, weather_runs=member) for member in single)
        medians = np.stack([network(one, issues).predicted for one in records], axis=-1)
    count = medians.shape[-1] * -(-FEWEST // medians.shape[-1])
    scores = np.array([NORMAL.inv_cdf((rank + 0.5) / count) for rank in range(count)])
    # What the weather leaves of the spread is the model's own error, which lasts through the leads.
    spread = (forecast.quantiles[0.9] - forecast.quantiles[0.1]) / (2 * NORMAL.inv_cdf(0.9))
    rest = np.sqrt((spread**2 - medians.var(axis=-1)).clip(min=0))[..., None]
    errors = rest * np.random.default_rng(0).permutation(scores)
    order = np.tile(medians, count // medians.shape[-1]) + errors
    ranks = order.argsort(axis=-1, kind="stable").argsort(axis=-1)
    return replace(forecast, members=np.take_along_axis(_at_scores(forecast, scores), ranks, -1))


def _at_scores(forecast: Forecast, scores: Floats) -> Floats:
    """The flows at some normal scores, on straight lines through the quantiles and beyond them."""
    quantiles = {0.5: forecast.predicted, **forecast.quantiles}
    levels, flows = zip(*sorted(quantiles.items()), strict=True)
    known, table = np.array([NORMAL.inv_cdf(level) for level in levels]), np.stack(flows, axis=-1)
    above = known.searchsorted(scores).clip(1, len(known) - 1)
    share = (scores - known[above - 1]) / (known[above] - known[above - 1])
    drawn = table[..., above - 1] + share * (table[..., above] - table[..., above - 1])
    return np.maximum(drawn, table[..., :1].clip(max=0))
