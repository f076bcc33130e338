"""From a raw record to its folds, each with all that a model may be fitted on."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_time
from hydrocast.data.folds import NO_STEPS, Fold
from hydrocast.data.record import Record
from hydrocast.engine.experiment import Experiment
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.evaluation.foretelling import refuse_foretelling
from hydrocast.evaluation.outcomes import BasinSplit
from hydrocast.evaluation.weather_bias import WeatherBias
from hydrocast.interfaces.model import Training

MOST_FORECASTS = 50_000_000  # for one basin: each takes about 100 bytes while it is scored
FEWEST_STEPS = {"train": 30, "validation": 5}


@dataclass(frozen=True)
class FoldSetup:
    """One fold of a basin, and the model that is yet to be fitted on it."""

    basin: BasinSplit
    forecaster: Forecaster
    bias: WeatherBias | None = None  # the weather runs of `basin.raw` are corrected by it

    def fit_arguments(self, checkpoints: Path) -> tuple[Record, Training]:
        """All that a fit may see: the record as of the end of its periods, without the test."""
        raw, fold = self.basin.raw, self.basin.fold
        first, last = raw.times[fold.test][[0, -1]]
        task, seed = self.forecaster.task, self.basin.seed
        if self.basin.is_ungauged:
            training = Training(task, NO_STEPS, NO_STEPS, seed, checkpoints, {}, (first, last))
            return self.forecaster.known(raw.without_flow(), len(raw) - 1), training
        seen = self.forecaster.model.seen_span(self.basin.cleaned)
        training = Training(
            task, fold.train, fold.validation, seed, checkpoints, {}, (first, last), seen
        )
        return self.forecaster.known(fold.without_test(raw), fold.fit_stop - 1), training


def prepare(experiment: Experiment, raw: Record, is_left_out: bool = False) -> dict[int, FoldSetup]:
    """Clean a record and split it into its folds, by their number.

    Args:
        experiment: What is run.
        raw: The basin's record.
        is_left_out: Whether the basin is to be tested as if it had no gauge.
    """
    model, task = experiment.model, experiment.task
    if len(raw) * len(task.leads) > MOST_FORECASTS:
        raise HydrocastError(
            f"{len(raw):,} steps at {len(task.leads)} leads pass the limit of "
            f"{MOST_FORECASTS:,} forecasts. List fewer leads, as in protocol.leads=[1,6,24]."
        )
    cleaned = experiment.cleaning.apply(raw, weather_is_known=task.free_run)
    refuse_foretelling(cleaned.with_inputs(experiment.protocol.inputs(cleaned)), task.leads)
    key = hashlib.sha256(f"{experiment.config.seed} {raw.basin}".encode()).digest()
    basin = BasinSplit(raw, cleaned, _whole_test(raw), int.from_bytes(key[:4]), True)
    if np.isnan(basin.observed).all():
        if not (task.free_run and model.serves_ungauged):
            raise HydrocastError(
                "The record holds no observed flow. To simulate it from other basins, use "
                "model=regional_lstm protocol=free_run."
            )
        number = experiment.split.folds if experiment.split.has_time_folds else 1
        return {number: _setup(experiment, basin)}
    setups = {}
    for number, fold in experiment.split.folds_of(cleaned).items():
        basin = replace(basin, fold=fold, is_ungauged=is_left_out and model.needs_training)
        _require_flows(experiment, basin, number)
        setups[number] = _setup(experiment, basin)
    if not setups:
        raise HydrocastError("The test period has no observed flow. Change split.test.")
    return setups


def _whole_test(record: Record) -> Fold:
    return Fold(NO_STEPS, NO_STEPS, slice(0, len(record)))


def _setup(experiment: Experiment, basin: BasinSplit) -> FoldSetup:
    model, task, fold, bias = experiment.model, experiment.task, basin.fold, None
    if basin.raw.weather_runs and not task.future_weather:
        known = fold.without_test(basin.cleaned).head(fold.fit_stop)
        bias = WeatherBias.of(known.weather_runs or basin.raw.weather_runs, known)
    is_trained = model.needs_training and not basin.is_ungauged
    seen = basin.cleaned.data.iloc[fold.steps("train") if is_trained else slice(None)].notna().any()
    inputs = [column for column in experiment.protocol.inputs(basin.cleaned) if seen[column]]
    if basin.is_ungauged:
        inputs = [column for column in inputs if column not in basin.raw.upstream]
    forecaster = Forecaster(model, {}, task, experiment.cleaning, inputs)
    return FoldSetup(replace(basin, raw=bias(basin.raw)) if bias else basin, forecaster, bias)


def _require_flows(experiment: Experiment, basin: BasinSplit, number: int) -> None:
    model, needs = experiment.model, {"test": 1 + max((0, *experiment.task.leads))}
    if model.needs_training and not basin.is_ungauged:
        needs = FEWEST_STEPS | needs
    if model.is_regional and not basin.fold.stretches("validation"):  # the other basins have one
        needs.pop("validation", None)
    is_observed = ~np.isnan(basin.observed)
    for name, fewest in needs.items():
        if (count := is_observed[basin.fold.steps(name)].sum()) < fewest:
            first, last = map(format_time, basin.raw.times[is_observed][[0, -1]])
            period, setting = f"its {name} period", name
            if experiment.split.has_time_folds:
                period, setting = f"in fold {number}, {period}", "folds"
            raise HydrocastError(
                f"The record is too short: {period} has {count} observed flows and needs "
                f"{fewest}. Flow runs from {first} to {last}; add data or change split.{setting}."
            )
