"""Join the model's forecast with another system's, whose errors it learns at each lead."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hydrocast import Fit, Floats, Forecast, Note, Positions, Record, State, Training
from hydrocast_plugins.models.anchored_lstm.bands import Bands
from hydrocast_plugins.models.anchored_lstm.upstream.regression import (
    Cases,
    bands_for,
    corrected,
    least_absolute,
)
from hydrocast_plugins.toolkit.windows import examples

WEIGHTS, BANDS = "imported.weights", "imported.bands"
FEWEST_CASES, MOST_CASES = 30, 10_000
BLOCKS = 5
NEARLY_AS_GOOD = 1.1  # times the least error
GAP, FIRST_GAP, LAST_ERROR = TERMS = range(3)
NOTHING_TO_LEARN = Note(
    f"The imported forecasts are not used, as training and validation have under {FEWEST_CASES}. "
    "Change split.",
    "warning",
)
NO_GAIN = Note("The imported forecasts are not used, as they brought no gain before the test.")


class Form(NamedTuple):
    """A kind of correction. An archive holds few floods, so a simple one often does best."""

    starts_from_theirs: bool
    fitted: tuple[int, ...]  # the terms whose weights are learnt

    def weights(self, terms: Floats, miss: Floats) -> Floats:
        weights, used = np.zeros(len(TERMS)), list(self.fitted)
        weights[GAP] = self.starts_from_theirs
        if used:
            weights[used] += least_absolute(terms[:, used], miss - terms @ weights)
        return weights

    def held_out(self, cases: Cases) -> Floats:
        """The correction of each case, as learnt from the other blocks of time."""
        miss = cases.flow - cases.forecast.predicted
        blocks, found = np.arange(len(miss)) * BLOCKS // len(miss), np.zeros(len(miss))
        for is_out in blocks == np.arange(BLOCKS)[:, None]:
            found[is_out] = cases.terms[is_out] @ self.weights(cases.terms[~is_out], miss[~is_out])
        return found

    def error(self, cases: Cases) -> float:
        """As a share of the model's own."""
        miss = cases.flow - cases.forecast.predicted
        return float(np.abs(miss - self.held_out(cases)).sum() / (np.abs(miss).sum() or 1))


ALONE = Form(False, ())
FORMS = ALONE, Form(True, ()), Form(True, (LAST_ERROR,)), Form(False, tuple(TERMS))


def fit_correction(record: Record, training: Training, own: Callable[[Positions], Forecast]) -> Fit:
    """`own` gives the model's forecasts without the other system, from some issue times."""
    if not record.flow_runs:
        return Fit()
    if not (by_lead := _cases(record, training, own)):
        return Fit(notes=(NOTHING_TO_LEARN,))
    errors = {form: sum(map(form.error, by_lead.values())) for form in FORMS}
    if (least := min(errors.values())) == errors[ALONE]:
        return Fit(notes=(NO_GAIN,))
    # Their mean is safer than the one that happened to win.
    forms = [form for form, error in errors.items() if error <= NEARLY_AS_GOOD * least]
    leads = len(training.task.leads)
    weights, bands = np.zeros((leads, len(TERMS))), np.tile([1.0, 0], (leads, 1))
    for place, cases in by_lead.items():
        miss = cases.flow - cases.forecast.predicted
        weights[place] = np.mean([form.weights(cases.terms, miss) for form in forms], axis=0)
        bands[place] = bands_for(cases, np.mean([form.held_out(cases) for form in forms], axis=0))
    return Fit({WEIGHTS: weights, BANDS: bands})


def _cases(
    record: Record, training: Training, own: Callable[[Positions], Forecast]
) -> dict[int, Cases]:
    """Those of training and validation, by the place of each lead that has enough."""
    assert record.flow_runs
    leads = training.task.leads
    parts = (examples(record.observed, part, leads) for part in (training.train, training.validation))
    issues, flows = map(np.concatenate, zip(*parts, strict=True))
    chosen = np.flatnonzero(record.flow_runs.covers(record.time_at(issues), leads).any(axis=1))
    if not len(chosen):
        return {}
    chosen = chosen[:: -(-len(chosen) // MOST_CASES)]
    forecast, flows = own(issues[chosen]), flows[chosen]
    terms = _terms(record, issues[chosen], leads, forecast)
    return {
        place: Cases(terms[known, place], flows[known, place], forecast.select((known, place)))
        for place, known in enumerate(np.isfinite(flows + terms[..., GAP]).T)
        if known.sum() >= FEWEST_CASES
    }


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
    return np.stack(np.broadcast_arrays(gap, at_first, last_error), axis=2)
