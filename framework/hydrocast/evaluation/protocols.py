"""The two ways to test a model: forecasts from every step, and a free run.

Each names the `reference` that skill is measured against, and gives the model's `task`, its
`inputs` besides the flow, its `outcomes` in each period, the same from the `references`, and
`notes` on the test for the user.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from hydrocast.base.notes import Note
from hydrocast.base.settings import Settings
from hydrocast.data.folds import NO_STEPS, PERIODS
from hydrocast.data.record import Record
from hydrocast.data.variables import Floats, Positions
from hydrocast.evaluation.audit import audit, forecast_within
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.evaluation.outcomes import BasinSplit, Outcome
from hydrocast.evaluation.references import calendar_day, climatology, ratio_quantiles
from hydrocast.interfaces.forecast import Forecast
from hydrocast.interfaces.model import Task

MAX_LEAD = 1000
AUTO = "auto"
IF_PLANNED = "If that is known in advance, list it in dataset.known_ahead."


def _measured_inputs(record: Record) -> str:
    others = [*record.shown_ahead(observed_weather=True), *record.upstream]
    return ", ".join(record.inputs.columns.difference(others))


def _leads(value: Any) -> Any:
    if isinstance(value, int | str):
        return range(1, min(int(value), MAX_LEAD + 1) + 1) if str(value).isdigit() else [value]
    return value


@dataclass(frozen=True, kw_only=True)
class Rolling(Settings):
    """Forecast a few steps ahead from every step whose flow was observed."""

    reference = "persistence"

    leads: Annotated[
        tuple[Annotated[int, Field(ge=1, le=MAX_LEAD)], ...],
        Field(min_length=1),
        BeforeValidator(_leads),
    ] = (1, 2, 3)
    """The steps ahead to forecast: a list, or n for 1 to n. With imported forecasts, the default
    is the leads that they have."""
    future_weather: bool = False
    """Whether models see the observed weather ahead, which makes their skill an upper bound."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "leads", tuple(sorted(set(self.leads))))

    def task(self) -> Task:
        return Task(self.leads, self.future_weather)

    def inputs(self, record: Record) -> list[str]:
        return list(record.inputs.columns)

    def outcomes(self, forecaster: Forecaster, basin: BasinSplit) -> list[Outcome]:
        outcomes = []
        for name in PERIODS:
            is_skipped = name == "train" and forecaster.model.is_slow
            if is_skipped or not len(issues := self.issues(basin, *basin.fold.stretches(name))):
                continue
            forecast = forecast_within(forecaster, basin.raw, issues)
            if name == "test":
                audit(forecaster, basin, issues, forecast)
            outcomes += self._by_lead(basin, name, issues, forecast)
        return outcomes

    def references(self, basin: BasinSplit) -> dict[str, list[Outcome]]:
        outcomes = []
        periods = {name: basin.fold.stretches(name) for name in PERIODS}
        for name, stretches in {**periods, "all": [slice(0, len(basin.raw))]}.items():
            issues = self.issues(basin, *stretches)
            flow = np.tile(basin.observed[issues, None], len(self.leads))
            outcomes += self._by_lead(basin, name, issues, Forecast(flow)) if len(issues) else []
        return {"persistence": outcomes}

    def notes(self, forecaster: Forecaster, basin: BasinSplit) -> list[Note]:
        if self.future_weather and (measured := _measured_inputs(basin.raw)):
            return [
                Note(f"Not weather, so seen only up to the issue time: {measured}. {IF_PLANNED}")
            ]
        return []

    def issues(self, basin: BasinSplit, *stretches: slice) -> Positions:
        """The steps with an observed flow, whose last lead lies inside the same stretch."""
        issues = np.r_[(NO_STEPS, *(slice(s.start, s.stop - self.leads[-1]) for s in stretches))]
        if runs := basin.raw.flow_runs:
            issues = issues[runs.covers(basin.raw.time_at(issues), self.leads).any(axis=1)]
        return issues[~np.isnan(basin.observed[issues])]

    def _by_lead(
        self, basin: BasinSplit, period: str, issues: Positions, forecast: Forecast
    ) -> list[Outcome]:
        outcomes = []
        past, now = basin.training_flow, basin.observed[issues]
        for column, lead in enumerate(self.leads):
            part = forecast.select((slice(None), column))
            spread = ratio_quantiles(past[:-lead], past[lead:], now, part.quantiles)
            sample = replace(basin.sample(issues + lead, part, now), reference_quantiles=spread)
            if runs := basin.raw.flow_runs:  # a lead that a run lacks is not scored
                is_given = runs.covers(basin.raw.time_at(issues), (lead,))[:, 0]
                sample = replace(sample, observed=np.where(is_given, sample.observed, np.nan))
            outcomes.append(Outcome(period, lead, issues, issues + lead, part, sample))
        return outcomes


@dataclass(frozen=True, kw_only=True)
class FreeRun(Settings):
    """Simulate each period from the observed weather alone."""

    reference = "climatology"

    def task(self) -> Task:
        return Task((), future_weather=True)

    def inputs(self, record: Record) -> list[str]:
        return record.shown_ahead(observed_weather=True)

    def outcomes(self, forecaster: Forecaster, basin: BasinSplit) -> list[Outcome]:
        seasonal = self._climatology(basin)
        raw = basin.raw.without_flow() if basin.is_ungauged else basin.raw
        return [
            self._outcome(basin, name, forecaster.simulate(raw, period), seasonal)
            for name, period in basin.fold.periods.items()
            if period.stop > period.start
        ]

    def references(self, basin: BasinSplit) -> dict[str, list[Outcome]]:
        if np.isnan(basin.training_flow).all():
            return {}
        seasonal = self._climatology(basin)
        mean = np.full(len(seasonal), np.nanmean(basin.training_flow))
        return {
            reference: [
                self._outcome(basin, name, Forecast(flow[period]), seasonal)
                for name, period in basin.fold.periods.items()
                if period.stop > period.start
            ]
            for reference, flow in {"climatology": seasonal, "training mean": mean}.items()
        }

    def notes(self, forecaster: Forecaster, basin: BasinSplit) -> list[Note]:
        notes, is_trained = [], forecaster.model.needs_training
        if measured := _measured_inputs(basin.raw):
            notes.append(Note(f"Not weather, so left out of a free run: {measured}. {IF_PLANNED}"))
        if is_trained and not forecaster.inputs:
            notes.append(Note("The record has no weather for a free run to follow.", "warning"))
        trained = len(basin.fold.steps("train")) * basin.raw.step
        if is_trained and not basin.is_ungauged and trained < pd.Timedelta(days=365):
            cause = "Training covers less than a year, too little for a fair model or climatology."
            notes.append(Note(f"{cause} Go by NSE, not by skill.", "warning"))
        return notes

    def _climatology(self, basin: BasinSplit) -> Floats:
        times = basin.raw.times
        return climatology(basin.training_flow, times[basin.fold.train])[calendar_day(times)]

    def _outcome(
        self, basin: BasinSplit, name: str, forecast: Forecast, seasonal: Floats
    ) -> Outcome:
        valid = basin.fold.steps(name)
        forecast = forecast.select(valid - basin.fold.periods[name].start)
        sample = basin.sample(valid, forecast, seasonal[valid])
        return Outcome(name, 0, np.full(len(valid), valid[0] - 1), valid, forecast, sample)


Protocol = Rolling | FreeRun
PROTOCOLS: dict[str, type[Protocol]] = {"rolling": Rolling, "free_run": FreeRun}
