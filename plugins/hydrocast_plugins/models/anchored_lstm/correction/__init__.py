"""Join the model's forecast with another system's, whose errors it learns at each lead."""

from collections.abc import Callable

import numpy as np

from hydrocast import Fit, Floats, Forecast, Note, Positions, Record, State, Training
from hydrocast_plugins.models.anchored_lstm.correction.forms import GAP, best_forms
from hydrocast_plugins.models.anchored_lstm.correction.spread import fit_spread, sizes, spread_out
from hydrocast_plugins.models.anchored_lstm.upstream.regression import Cases, moved
from hydrocast_plugins.toolkit.windows import examples

WEIGHTS, SCALE, SHAPE = PARTS = "imported.weights", "imported.scale", "imported.shape"
FEWEST_CASES, MOST_CASES = 30, 10_000
NOTHING_TO_LEARN = Note(
    f"The imported forecasts are not used, as training and validation have under {FEWEST_CASES}. "
    "Change split.",
    "warning",
)
NO_GAIN = Note("The imported forecasts are not used, as they brought no gain before the test.")


def fit_correction(record: Record, training: Training, own: Callable[[Positions], Forecast]) -> Fit:
    """`own` gives the model's forecasts without the other system, from some issue times."""
    if not record.flow_runs:
        return Fit()
    leads = training.task.leads
    issues, flows = _examples(record, training)
    if len(issues) < FEWEST_CASES:
        return Fit(notes=(NOTHING_TO_LEARN,))
    forecast = own(issues)
    terms, spread = _terms(record, issues, leads, forecast), _spread(record, issues, leads)
    is_known = np.isfinite(flows + terms[..., GAP]).T
    by_lead = {
        place: Cases(terms[known, place], flows[known, place], forecast.select((known, place)))
        for place, known in enumerate(is_known)
        if known.sum() >= FEWEST_CASES
    }
    if not (forms := best_forms(by_lead.values())):
        return Fit(notes=(NO_GAIN,))
    state: dict[str, Floats] = {}
    for place, cases in by_lead.items():
        weights = np.mean([form.weights(cases.terms, cases.miss) for form in forms], axis=0)
        median = moved(cases.forecast, np.mean([form.held_out(cases) for form in forms], axis=0))
        signs = sizes(cases.forecast, median, spread[is_known[place], place])
        found = weights, *fit_spread(signs, cases.flow - median, sorted(forecast.quantiles))
        for name, row in zip(PARTS, found, strict=True):
            state.setdefault(name, np.full((len(leads), len(row)), np.nan))[place] = row
    return Fit(state)


def with_correction(
    own: Forecast, state: State, record: Record, issues: Positions, leads: tuple[int, ...]
) -> Forecast:
    """Where the other system is silent, or was too seldom heard, the model's `own` one stands."""
    if WEIGHTS not in state or not record.flow_runs:
        return own
    median = moved(own, (_terms(record, issues, leads, own) * state[WEIGHTS]).sum(axis=2))
    scale = (sizes(own, median, _spread(record, issues, leads)) * state[SCALE]).sum(axis=2)
    found = spread_out(own, median, scale, state[SHAPE])
    predicted, mean, *flows = (
        np.where(np.isnan(median), *pair)
        for pair in zip(own.columns().values(), found.columns().values(), strict=True)
    )
    return Forecast(predicted, mean, dict(zip(found.quantiles, flows, strict=True)))


def _examples(record: Record, training: Training) -> tuple[Positions, Floats]:
    """The other system's issue times in training and validation, and the flows that came."""
    assert record.flow_runs
    leads, periods = training.task.leads, (training.train, training.validation)
    parts = (examples(record.observed, period, leads) for period in periods)
    issues, flows = map(np.concatenate, zip(*parts, strict=True))
    chosen = np.flatnonzero(record.flow_runs.covers(record.time_at(issues), leads).any(axis=1))
    chosen = chosen[:: 1 + len(chosen) // MOST_CASES]
    return issues[chosen], flows[chosen]


def _terms(record: Record, issues: Positions, leads: tuple[int, ...], own: Forecast) -> Floats:
    """Flows, as (issues, leads, terms). The gap is NaN where the other system is silent."""
    runs = record.flow_runs
    assert runs
    gap = runs.median_at(record.time_at(issues), leads) - own.predicted
    # What it gets wrong at once, it tends to get wrong later too.
    first_gap = np.nan_to_num(gap[:, :1])
    shortest = int(runs.leads[0])
    of_now = runs.median_at(record.time_at(issues - shortest), (shortest,))
    last_error = np.nan_to_num(of_now - record.flow[issues, None])
    return np.stack(np.broadcast_arrays(gap, first_gap, last_error), axis=2)


def _spread(record: Record, issues: Positions, leads: tuple[int, ...]) -> Floats:
    assert record.flow_runs
    return record.flow_runs.at(record.time_at(issues), leads).std(axis=2)
