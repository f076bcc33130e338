"""What a run on another system's forecasts owes its reader: the gaps, and what it corrected."""

from dataclasses import replace

import numpy as np

from hydrocast.base.notes import Note
from hydrocast.base.times import commonest_step
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.evaluation.outcomes import BasinSplit, Outcome
from hydrocast.interfaces.forecast import Forecast

# By their column in `forecasts.parquet`, the names of the forecasts beside a corrected one.
BESIDE = {"imported": "imported forecast", "alone": "model alone"}
HARDER = 1.5  # times persistence's usual error
NOTICEABLE = 0.03  # of persistence's whole error
OFF_SEASON = np.timedelta64(30, "D")


def beside_correction(
    forecaster: Forecaster, basin: BasinSplit, tested: list[Outcome]
) -> dict[str, list[Outcome]]:
    """The test's outcomes of the imported median, and of the model without it, by their name."""
    raw, issues, leads = basin.raw, tested[0].issues, forecaster.task.leads
    assert raw.flow_runs
    flows = (
        raw.flow_runs.median_at(raw.time_at(issues), leads),
        forecaster.forecast(replace(raw, flow_runs=None), issues).predicted,
    )
    return {
        name: [_with_flow(outcome, flow) for outcome, flow in zip(tested, by_lead.T, strict=True)]
        for name, by_lead in zip(BESIDE.values(), flows, strict=True)
    }


def _with_flow(outcome: Outcome, flow: np.ndarray) -> Outcome:
    sample = replace(outcome.sample, predicted=flow, mean=None, quantiles={}, members=None)
    return outcome._replace(forecast=Forecast(flow), sample=sample)


def skipped_notes(basin: BasinSplit, tested: list[Outcome]) -> list[Note]:
    """How many forecasts are absent from the system's usual rhythm, and whether they were hard."""
    raw, issues, leads = basin.raw, tested[0].issues, tuple(outcome.lead for outcome in tested)
    assert raw.flow_runs
    rhythm = max((commonest_step(raw.flow_runs.issued) or raw.step) // raw.step, 1)
    # The issue times that were due, each counted on from the last one that came.
    came = raw.times.searchsorted(raw.flow_runs.issued)
    came = came[(came >= issues[0]) & (came <= issues[-1])]
    steps = np.arange(came[0], came[-1] + 1)
    last = came.searchsorted(steps, "right") - 1
    room = np.append(came[1:], came[-1] + rhythm)[last] - came[last]
    is_due = ((steps - came[last]) % rhythm == 0) & (steps + rhythm / 2 <= came[last] + room)
    is_due |= steps == came[last]
    due, is_break = steps[is_due], (room * raw.step.to_timedelta64() > OFF_SEASON)[is_due]

    errors = np.abs(basin.observed[due[:, None] + leads] - basin.observed[due, None])
    is_given = raw.flow_runs.covers(raw.time_at(due), leads)
    given, skipped = np.isfinite(errors) & is_given, np.isfinite(errors) & ~is_given
    if not skipped.any() or not errors[given].any():
        return []
    # Against the usual error at its own lead, as a short run lacks just the long, hard leads.
    usual = np.where(given, errors, 0).sum(axis=0) / given.sum(axis=0).clip(min=1)
    hardness = errors / np.where(usual > 0, usual, np.inf)
    notes = []
    for where, part in {"": ~is_break, ", in breaks of over a month": is_break}.items():
        if len(absent := hardness[skipped & part[:, None]]):
            count = f"{len(absent):,} of the {(given | skipped).sum():,} forecasts that were due"
            text = f"The imported system lacks {count}{where}."
            is_hard = absent.mean() > HARDER and absent.sum() > NOTICEABLE * given.sum()
            hard = (
                f" They were hard: persistence's error on them is {absent.mean():.1f} times that "
                "on the rest, so the scores flatter it."
            )
            notes.append(Note(text + hard, "warning") if is_hard else Note(text))
    return notes
