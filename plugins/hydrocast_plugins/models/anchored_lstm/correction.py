"""Join the model's forecast with another system's, whose errors it learns at each lead."""

from collections.abc import Callable

import numpy as np

from hydrocast import Fit, Floats, Forecast, Note, Positions, Record, State, Training
from hydrocast_plugins.models.anchored_lstm.bands import Bands
from hydrocast_plugins.models.anchored_lstm.upstream.regression import Cases, Regression, corrected
from hydrocast_plugins.toolkit.windows import examples

WEIGHTS, BANDS = "imported.weights", "imported.bands"
MOST_CASES = 10_000
TERMS = 5
NOTHING_TO_LEARN = Note(
    "The imported forecasts are not used, as training or validation has none. Change split.",
    "warning",
)


def fit_correction(record: Record, training: Training, own: Callable[[Positions], Forecast]) -> Fit:
    """`own` gives the model's forecasts without the other system, from some issue times."""
    if not (runs := record.flow_runs):
        return Fit()
    leads, periods = training.task.leads, []
    for period in (training.train, training.validation):
        issues, flows = examples(record.observed, period, leads)
        chosen = np.flatnonzero(runs.covers(record.time_at(issues), leads).any(axis=1))
        if not len(chosen):
            return Fit(notes=(NOTHING_TO_LEARN,))
        chosen = chosen[:: -(-len(chosen) // MOST_CASES)]
        forecast = own(issues[chosen])
        periods.append((_terms(record, issues[chosen], leads, forecast), flows[chosen], forecast))
    weights, bands = np.zeros((len(leads), TERMS)), np.tile([1.0, 0], (len(leads), 1))
    for lead in range(len(leads)):
        train, validation = (
            Cases(terms[known, lead], flows[known, lead], forecast.select((known, lead)))
            for terms, flows, forecast in periods
            for known in [np.isfinite(flows[:, lead])]
        )
        if found := Regression.of(train, validation, np.ones(TERMS, bool)):
            weights[lead], bands[lead] = found.weights, found.bands
    unused = [str(lead) for lead, row in zip(leads, weights, strict=True) if not row.any()]
    note = f"Validation showed no gain from the imported forecast at lead {', '.join(unused)}."
    return Fit({WEIGHTS: weights, BANDS: bands}, notes=(note,) * bool(unused))


def with_correction(
    forecast: Forecast, state: State, record: Record, issues: Positions, leads: tuple[int, ...]
) -> Forecast:
    """Where the other system is silent, the model's own `forecast` stands."""
    if WEIGHTS not in state or not record.flow_runs:
        return forecast
    correction = (_terms(record, issues, leads, forecast) * state[WEIGHTS]).sum(axis=2)
    is_given, (narrowing, widening) = np.isfinite(correction), state[BANDS].T
    bands = Bands(np.where(is_given, narrowing, 1), widening)
    return corrected(forecast, np.nan_to_num(correction), bands)


def _terms(record: Record, issues: Positions, leads: tuple[int, ...], own: Forecast) -> Floats:
    """Flows, as (issues, leads, `TERMS`). They are NaN where the other system is silent."""
    assert record.flow_runs
    times, medians = record.time_at(issues), record.flow_runs.median()
    theirs = medians.at(times, leads)[..., 0]
    gap = theirs - own.predicted
    # What it gets wrong at once, it tends to get wrong later too.
    at_first = np.nan_to_num(gap[:, :1])
    shortest = int(medians.leads[0])
    of_now = medians.at(record.time_at(issues - shortest), (shortest,))[..., 0]
    last_error = np.nan_to_num(of_now - record.flow[issues, None])
    skew = record.flow_runs.at(times, leads).mean(axis=2) - theirs
    return np.stack(np.broadcast_arrays(gap, gap.clip(min=0), at_first, last_error, skew), axis=2)
