"""Correct the network's forecast with the gauges upstream, as far as validation shows a gain.

There is a regression for each of several sets of gauges, so a silent one costs only its own gain.
"""

from collections.abc import Callable

import numpy as np

from hydrocast import Fit, Forecast, Positions, Record, State, Training, format_step
from hydrocast_plugins.models.anchored_lstm.bands import Bands
from hydrocast_plugins.models.anchored_lstm.upstream.regression import Cases, Regression, corrected
from hydrocast_plugins.models.anchored_lstm.upstream.terms import OWN, Reaches
from hydrocast_plugins.toolkit.windows import examples

PREFIX = "upstream."
MOST_CASES = 10_000


def fit_routing(
    record: Record, training: Training, network: Callable[[Positions], Forecast]
) -> Fit:
    """`network` gives the forecasts that are to be corrected, from some issue times."""
    columns = list(record.inputs.columns.difference(record.shown_ahead(observed_weather=True)))
    columns = [c for c in columns if record.data[c].iloc[training.train].nunique() > 1]
    if not columns:
        return Fit()
    reaches, leads = Reaches.of(record, columns, training.train), training.task.leads
    periods, state = [], {}
    for period in (training.train, training.validation):
        issues, flows = examples(record.observed, period, leads)
        every = -(-len(issues) // MOST_CASES)
        periods.append((issues[::every], flows[::every], network(issues[::every])))
    for column, lead in enumerate(leads):
        cases = []
        for issues, flows, forecast in periods:
            known = np.isfinite(flows[:, column])
            part = forecast.select((known, column))
            terms = reaches.terms(record, issues[known], lead, part.predicted)
            cases.append(Cases(terms.values, flows[known, column], part))
        train, validation = cases
        found = (Regression.of(train, validation, used) for used in _sets(train, terms.sources))
        if ranked := sorted(filter(None, found), key=lambda regression: regression.error):
            state[f"{PREFIX}{lead}.weights"] = np.array([r.weights for r in ranked])
            state[f"{PREFIX}{lead}.bands"] = np.array([r.bands for r in ranked])
    note = _note(reaches, record, is_used=bool(state))
    return Fit(state | {PREFIX + name: v for name, v in vars(reaches).items()}, notes=(note,))


def routed(
    forecast: Forecast, state: State, record: Record, issues: Positions, leads: tuple[int, ...]
) -> Forecast:
    """The network's `forecast`, corrected at each issue by the best regression that it can use."""
    if f"{PREFIX}columns" not in state:
        return forecast
    reaches = Reaches(*(state[PREFIX + name] for name in ("columns", "sizes", "travel")))
    correction, widening = np.zeros((2, *forecast.predicted.shape))
    narrowing = np.ones_like(correction)
    for column, lead in enumerate(leads):
        if (weights := state.get(f"{PREFIX}{lead}.weights")) is not None:
            terms = reaches.terms(record, issues, lead, forecast.predicted[:, column]).values
            is_usable = ~(np.isnan(terms) @ (weights != 0).T)
            rows = np.flatnonzero(is_usable.any(axis=1))
            best = is_usable[rows].argmax(axis=1)
            correction[rows, column] = np.nansum(terms[rows] * weights[best], axis=1)
            narrowing[rows, column], widening[rows, column] = state[f"{PREFIX}{lead}.bands"][best].T
    return corrected(forecast, correction, Bands(narrowing, widening))


def _sets(train: Cases, sources: Positions) -> list[np.ndarray]:
    """The terms of all gauges, of those with few gaps, of all but one, and of each alone."""
    gauges = frozenset(sources.tolist()) - {OWN}
    gappy = set(sources[np.isnan(train.terms).mean(axis=0) > 0.3].tolist())
    sets = [gauges, gauges - gappy, *(gauges - {g} for g in gauges), *map(frozenset, zip(gauges))]
    return [np.isin(sources, [OWN, *chosen]) for chosen in dict.fromkeys(sets) if chosen]


def _note(reaches: Reaches, record: Record, is_used: bool) -> str:
    names = [str(column).rpartition(":")[2] for column in reaches.columns]
    if not is_used:
        return f"Validation showed no gain from a regression on {', '.join(names)}."
    times = (
        format_step(int(steps) * record.step) if steps else "under a step"
        for steps in reaches.travel
    )
    travel = ", ".join(f"{name} ({time})" for name, time in zip(names, times, strict=True))
    return f"The forecast is corrected by what leads the flow, with its travel time: {travel}."
