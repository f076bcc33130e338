"""From a raw record to its folds, each with all that a model may be fitted on."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_time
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
        """All that a fit may see: the record as of the end of validation."""
        raw, (train, validation, test) = self.basin.raw, self.basin.fold
        first, last = raw.times[test][[0, -1]]
        task, seed = self.forecaster.task, self.basin.seed
        seen = self.forecaster.model.seen_span(self.basin.cleaned)
        training = Training(task, train, validation, seed, checkpoints, {}, (first, last), seen)
        return self.forecaster.known(raw, validation.stop - 1), training


def prepare(experiment: Experiment, raw: Record) -> list[FoldSetup]:
    """Clean a record and split it into its folds."""
    model, task = experiment.model, experiment.task
    if len(raw) * len(task.leads) > MOST_FORECASTS:
        raise HydrocastError(
            f"{len(raw):,} steps at {len(task.leads)} leads pass the limit of "
            f"{MOST_FORECASTS:,} forecasts. List fewer leads, as in protocol.leads=[1,6,24]."
        )
    cleaned = experiment.cleaning.apply(raw, weather_is_known=task.free_run)
    refuse_foretelling(cleaned.with_inputs(experiment.protocol.inputs(cleaned)), task.leads)
    key = hashlib.sha256(f"{experiment.config.seed} {raw.basin}".encode()).digest()
    needs = (FEWEST_STEPS if model.needs_training else {}) | {"test": 1 + max((0, *task.leads))}
    setups = []
    for fold in experiment.split.folds(cleaned):
        bias = None
        if raw.weather_runs and not task.future_weather:
            bias = WeatherBias.of(raw.weather_runs, cleaned.head(fold.validation.stop))
        basin = BasinSplit(bias(raw) if bias else raw, cleaned, fold, int.from_bytes(key[:4]))
        _require_flows(basin, needs)
        seen = cleaned.data.iloc[fold.train if model.needs_training else slice(None)].notna().any()
        inputs = [column for column in experiment.protocol.inputs(cleaned) if seen[column]]
        forecaster = Forecaster(model, {}, task, experiment.cleaning, inputs)
        setups.append(FoldSetup(basin, forecaster, bias))
    return setups


def _require_flows(basin: BasinSplit, needs: dict[str, int]) -> None:
    is_observed = ~np.isnan(basin.observed)
    for name, fewest in needs.items():
        if (count := is_observed[basin.fold.periods[name]].sum()) < fewest:
            first, last = map(format_time, basin.raw.times[is_observed][[0, -1]])
            raise HydrocastError(
                f"The record is too short: its {name} period has {count} observed flows and needs "
                f"{fewest}. Flow runs from {first} to {last}; add data or change split.{name}."
            )
