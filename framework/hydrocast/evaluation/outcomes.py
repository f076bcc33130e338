"""A basin's periods, and a model's forecasts in them beside what came to pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_time
from hydrocast.data.folds import Fold
from hydrocast.data.record import Record
from hydrocast.data.thresholds import Thresholds
from hydrocast.data.variables import Floats, Positions
from hydrocast.interfaces.forecast import Forecast
from hydrocast.interfaces.metric import Sample


@dataclass(frozen=True)
class BasinSplit:
    """A basin's whole record and the periods of one fold, for scoring."""

    raw: Record
    cleaned: Record
    fold: Fold
    seed: int
    is_ungauged: bool = False  # whether its flow is kept from the fit and from a free run
    thresholds: Thresholds = field(default_factory=dict)

    @cached_property
    def observed(self) -> Floats:
        return self.cleaned.observed

    @property
    def training_flow(self) -> Floats:
        """The flow at each position of the training period, but for those that are withheld."""
        if self.raw.flow_runs and not self.fold.stretches("train"):  # the reference needs some
            return self.observed
        flow = self.observed.copy()
        flow[self.fold.withheld] = np.nan
        return flow[self.fold.train]

    def sample(self, valid: Positions, forecast: Forecast, reference: Floats) -> Sample:
        return Sample(
            self.observed[valid],
            forecast.predicted,
            reference,
            self.raw.times.to_numpy()[valid],
            forecast.mean,
            forecast.quantiles,
            members=forecast.members,
            threshold=min(self.thresholds.values(), default=None),
        )


class Outcome(NamedTuple):
    """One period's forecasts at one lead, by position in the record. Some may be unobserved."""

    period: str
    lead: int
    issues: Positions
    valid: Positions
    forecast: Forecast
    sample: Sample


def pooled(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The outcomes of successive folds as one. A step that several share is the last one's."""
    groups: dict[tuple[str, int], list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault((outcome.period, outcome.lead), []).append(outcome)
    found = []
    for key, group in groups.items():
        issues, valid, forecast, sample = zip(*(one[2:] for one in group[::-1]), strict=True)
        rows = np.unique(np.concatenate(valid), return_index=True)[1]
        found.append(Outcome(*key, *(_joined(p, rows) for p in (issues, valid, forecast, sample))))
    return found


def _joined(parts: Sequence[Any], rows: Positions) -> Any:
    """Some rows of arrays laid end to end, or of each array that all the parts hold."""
    first = parts[0]
    if any(part is None for part in parts):
        return None
    if isinstance(first, float):
        return first
    if isinstance(first, Mapping):
        shared = (key for key in first if all(key in part for part in parts))
        return {key: _joined([part[key] for part in parts], rows) for key in shared}
    if isinstance(first, Forecast | Sample):
        columns = ([getattr(part, one.name) for part in parts] for one in fields(first))
        return type(first)(*(_joined(column, rows) for column in columns))
    return np.concatenate(parts)[rows]


def complete_periods(
    outcomes: list[Outcome], basin: BasinSplit, needs_training: bool, set_periods: Sequence[str]
) -> list[Outcome]:
    """Fail a model that stays silent on a scored step, so that none gains by it.

    A model that fits nothing, such as an imported run, need cover the test period only. Its
    other periods are left out if they have holes. `set_periods` are those that the user gave.
    """
    partial = set()
    for outcome in outcomes:
        given = np.isfinite(outcome.forecast.stacked()).all(axis=-1)
        silent = outcome.valid[~given & ~np.isnan(outcome.sample.observed)]
        if len(silent) and (outcome.period == "test" or needs_training):
            raise HydrocastError(
                f"The model gave no forecast for {len(silent)} observed steps of the "
                f"{outcome.period} period, the first at {format_time(basin.raw.times[silent[0]])}."
                + ("" if needs_training else _how_to_score(outcomes, basin, set_periods))
            )
        if len(silent):
            partial.add(outcome.period)
    if not any(outcome.period == "test" for outcome in outcomes):
        if basin.raw.flow_runs:
            raise HydrocastError(
                "The imported forecasts have none of protocol.leads in the test period. "
                "Change those, or split.test."
            )
        raise HydrocastError("The test period has no observed flow to forecast from.")
    return [outcome for outcome in outcomes if outcome.period not in partial]


def _how_to_score(outcomes: list[Outcome], basin: BasinSplit, set_periods: Sequence[str]) -> str:
    """The settings that score the longest stretch in which the model is never silent."""
    answered = [outcome.valid[np.isfinite(outcome.forecast.predicted)] for outcome in outcomes]
    given = np.unique(np.concatenate(answered))
    if not len(given):
        return ""
    silent = np.setdiff1d(np.flatnonzero(~np.isnan(basin.observed)), given)
    longest = max(np.split(given, np.searchsorted(given, silent)), key=len)
    first, last = (time.isoformat(timespec="minutes") for time in basin.raw.times[longest[[0, -1]]])
    others = "".join(f" split.{period}=null" for period in set_periods if period != "test")
    return f" To score what it covers, use 'split.test=[{first},{last}]'{others}."
