"""What a model promises, tried on one basin by the same steps as a run takes."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from hydrocast.base.times import format_time
from hydrocast.checks.contract import Contract, require, snapshot
from hydrocast.data.record import Record
from hydrocast.data.variables import Positions
from hydrocast.engine.experiment import Experiment
from hydrocast.engine.fold_setup import prepare
from hydrocast.evaluation.audit import audit, forecast_within
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.evaluation.outcomes import BasinSplit
from hydrocast.evaluation.protocols import Rolling
from hydrocast.interfaces.forecast import Forecast
from hydrocast.interfaces.model import Model
from hydrocast.results.run_folder import read_state
from hydrocast.results.writer import write_state


class Watched:
    """Stands in for a model, and notes which of its methods change their arguments."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.writers: set[str] = set()

    def __getattr__(self, method: str) -> Any:
        def call(*arguments: Any) -> Any:
            before = snapshot(arguments)
            result = getattr(self.model, method)(*arguments)
            if snapshot(arguments) != before:
                self.writers.add(method)
            return result

        return call


class Fitted(NamedTuple):
    basin: BasinSplit
    forecaster: Forecaster

    def answer(self, period: str = "test") -> tuple[Forecast, Positions]:
        """The period's forecasts, without the audit, and the step that each row belongs to."""
        basin, task, positions = self.basin, self.forecaster.task, self.basin.fold.periods[period]
        if task.free_run:
            return self.forecaster.simulate(basin.raw, positions), np.r_[positions]
        issues = Rolling(leads=task.leads).issues(basin, positions)
        return self.forecaster.forecast(basin.raw, issues), issues


class ModelCase:
    """One model, under one protocol, on one record."""

    def __init__(self, experiment: Experiment, raw: Record) -> None:
        self.experiment, self.raw = experiment, raw
        self.watched = Watched(experiment.model)

    def fit(self, raw: Record) -> Fitted:
        model, setup = cast(Model, self.watched), next(iter(prepare(self.experiment, raw).values()))
        with TemporaryDirectory() as folder:
            record, training = setup.fit_arguments(Path(folder))
            if self.experiment.model.is_regional:
                member = record, replace(training, checkpoints=Path(folder) / "region")
                training = replace(training, shared=model.fit_region([member]).state)
            state = model.fit(record, training).state
        return Fitted(setup.basin, replace(setup.forecaster, model=model, state=state))

    @cached_property
    def fitted(self) -> Fitted:
        return self.fit(self.raw)

    @cached_property
    def forecast(self) -> Forecast:
        return self.fitted.answer()[0]

    def require_complete(self, fitted: Fitted) -> None:
        periods = fitted.basin.fold.periods if self.experiment.model.needs_training else ["test"]
        for period in periods:
            forecast, steps = fitted.answer(period)
            silent = steps[~np.isfinite(forecast.stacked()).reshape(len(steps), -1).all(axis=1)]
            silent = silent[~np.isnan(fitted.basin.observed[silent])]
            first = "".join(map(format_time, self.raw.times[silent[:1]]))
            require(not first, f"{len(silent)} forecasts are not finite, the first on {first}")

    def require_same(self, fitted: Fitted, problem: str) -> None:
        first, other = self.forecast.stacked(), fitted.answer()[0].stacked()
        require(np.allclose(first, other, 1e-7, 0, equal_nan=True), problem)


def _with_gaps(record: Record) -> pd.DataFrame:
    gaps = np.random.default_rng(0).random(record.data.shape) < 0.02
    gaps[np.arange(len(record)) % 200 >= 190] = True
    gaps[[0, -1]] = False  # the periods stay where they were
    return record.data.mask(gaps)


def _with_dry_days(record: Record) -> pd.DataFrame:
    return record.data.assign(flow=(record.flow - np.nanmedian(record.flow)).clip(min=0))


MODEL = Contract[ModelCase]()


@MODEL.check(
    "fits, and forecasts every step",
    fix="return Fit(state) from fit(), finite flows of shape (issues, leads) from forecast() and "
    "one for each step from simulate(), and read nothing past the record's end. If the model "
    "needs other data, add dataset.path=FILE.",
    essential=True,
)
def _complete(case: ModelCase) -> None:
    _ = case.forecast  # now, before any other fit
    case.require_complete(case.fitted)


@MODEL.check(
    "does not look ahead",
    fix="use only steps up to each issue time, and take means and scales in fit().",
)
def _causal(case: ModelCase) -> None:
    basin, forecaster = case.fitted
    case.experiment.protocol.outcomes(forecaster, basin)
    if forecaster.task.free_run:  # it is given no flow that it could look at
        return
    # A leak may show only at flows that the test period lacks, in gaps, or on a drying river.
    whole = slice(0, len(case.raw))
    issues = Rolling(leads=forecaster.task.leads).issues(basin, whole)
    gappy = _with_gaps(case.raw).assign(flow=case.raw.flow)
    for seed, data in enumerate([gappy, _with_dry_days(case.raw)]):
        raw = replace(case.raw, data=data)
        altered = replace(basin, raw=raw, cleaned=raw, seed=seed)
        audit(forecaster, altered, issues, forecast_within(forecaster, raw, issues))


@MODEL.check(
    "is repeatable under a seed",
    fix="seed every random number in fit() from training.seed, and draw none in forecasts.",
)
def _repeatable(case: ModelCase) -> None:
    case.require_same(case.fit(case.raw), "A second fit gives other forecasts")


@MODEL.check(
    "has no quantiles that cross",
    fix="sort the quantiles, with the median `predicted` among them, at each step.",
)
def _ordered(case: ModelCase) -> None:
    quantiles = {0.5: case.forecast.predicted, **case.forecast.quantiles}
    crossed = np.diff([quantiles[level] for level in sorted(quantiles)], axis=0) < 0
    require(not crossed.any(), f"They cross in {crossed.any(axis=0).sum()} forecasts")


@MODEL.check(
    "handles gaps",
    fix="leave out the targets where record.observed is NaN, and take inputs from record.data.",
)
def _gaps(case: ModelCase) -> None:
    case.require_complete(case.fit(replace(case.raw, data=_with_gaps(case.raw))))


@MODEL.check(
    "handles dry days",
    fix="add a small offset to the flow before taking its log or dividing by it.",
)
def _dry(case: ModelCase) -> None:
    case.require_complete(case.fit(replace(case.raw, data=_with_dry_days(case.raw))))


@MODEL.check(
    "is the same when saved and loaded",
    fix="put all that fit() learns into Fit.state, as arrays of numbers or text.",
)
def _saved(case: ModelCase) -> None:
    # Other fits have run since the first, so what the model kept outside its state is now wrong.
    basin, forecaster = case.fitted
    with TemporaryDirectory() as folder:
        write_state(Path(folder) / "state.npz", forecaster.state)
        state = read_state(Path(folder) / "state.npz")
    fresh = replace(case.experiment.model)  # with its settings, and nothing else
    loaded = Fitted(basin, replace(forecaster, model=fresh, state=state))
    case.require_same(loaded, "The loaded model gives other forecasts")


@MODEL.check(
    "leaves its inputs unchanged",
    fix="copy the record's data, the issues or the state before writing to them.",
)
def _unchanged(case: ModelCase) -> None:
    writers = case.watched.writers
    require(not writers, f"{'() and '.join(sorted(writers))}() wrote into an argument")
