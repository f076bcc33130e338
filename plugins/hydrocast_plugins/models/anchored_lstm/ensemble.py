"""Widen a forecast by the spread of a weather ensemble, as far as that foretells its error."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hydrocast import Floats, Forecast, Positions, Record, State, Task, Training
from hydrocast_plugins.models.anchored_lstm.bands import Bands, best_bands
from hydrocast_plugins.toolkit.windows import examples

Network = Callable[[Record, Positions], Forecast]

NAME = "ensemble_bands"
DRY_AND_WET = (0.1, 0.9)
OPTIONS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0), (0.0, 0.1, 0.2, 0.35, 0.5, 0.8)
UNTRIED = Bands(1.0, 0.2)  # with too small an archive to learn from
FEWEST_CASES, MOST_CASES = 200, 2000


def fit_ensemble(record: Record, training: Training, network: Network) -> State:
    """The bands for each lead, if the record's weather forecasts are an ensemble."""
    task = training.task
    if not _is_ensemble(record, task):
        return {}
    issues, flows = examples(record.observed, slice(0, len(record)), task.leads)
    cases = np.flatnonzero(_has_run(record, issues, task) & np.isfinite(flows).all(axis=1))
    if len(cases) < FEWEST_CASES:
        return {}
    cases = cases[:: -(-len(cases) // MOST_CASES)]
    forecast, ranges = network(record, issues[cases]), _ranges(record, issues[cases], network)
    bands = []
    for lead, (size, came) in enumerate(zip(ranges.T, flows[cases].T, strict=True)):
        part = forecast.select((slice(None), lead))
        bands.append(best_bands(OPTIONS, part.predicted, part, size, came))
    return {NAME: np.array(bands).T}


def widened(
    forecast: Forecast,
    state: State,
    record: Record,
    issues: Positions,
    task: Task,
    network: Network,
) -> Forecast:
    """The network's `forecast`, with its bands remade wherever an ensemble was out."""
    if not _is_ensemble(record, task):
        return forecast
    narrowing, widening = state.get(NAME, UNTRIED)
    bands = Bands(np.where(_has_run(record, issues, task)[:, None], narrowing, 1), widening)
    ranges = _ranges(record, issues, network)
    return replace(forecast, quantiles=bands.around(forecast.predicted, forecast, ranges))


def _is_ensemble(record: Record, task: Task) -> bool:
    runs = None if task.future_weather else record.weather_runs
    return runs is not None and runs.values.shape[2] > 1 and "precip" in runs.variables


def _has_run(record: Record, issues: Positions, task: Task) -> np.ndarray:
    ages = task.ahead(record, issues, [1]).ages
    assert ages is not None
    return ages[:, 0] >= 0


def _ranges(record: Record, issues: Positions, network: Network) -> Floats:
    """How far the flow differs between a dry and a wet member, judged by their rain so far."""
    assert record.weather_runs
    runs = record.weather_runs.reaching(record.times[issues[0]], record.step)
    rain, flows = runs.variables.index("precip"), []
    totals = np.sort(np.nancumsum(runs.values[..., rain], axis=1), axis=2)
    for level in DRY_AND_WET:
        values = runs.values.mean(axis=2, keepdims=True)
        total = totals[..., round(level * (totals.shape[2] - 1)), None]
        values[..., rain] = np.diff(total, axis=1, prepend=0) + 0 * values[..., rain]  # gaps stay
        member = replace(record, weather_runs=replace(runs, values=values))
        flows.append(network(member, issues).predicted)
    return np.abs(flows[1] - flows[0])
