"""The default forecaster: a network that gives how the flow departs from its last value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hydrocast import (
    Dataset,
    Fit,
    Forecast,
    HydrocastError,
    Loader,
    Positions,
    Record,
    State,
    Task,
    Training,
    format_time,
)
from hydrocast_plugins.models.anchored_lstm import backflow, starts
from hydrocast_plugins.models.anchored_lstm.correction import fit_correction, with_correction
from hydrocast_plugins.models.anchored_lstm.ensemble import fit_ensemble, widened
from hydrocast_plugins.models.anchored_lstm.features import memory
from hydrocast_plugins.models.anchored_lstm.fingerprints import fingerprints, seen_span
from hydrocast_plugins.models.anchored_lstm.members import with_members
from hydrocast_plugins.models.anchored_lstm.pretrained.features import MEMORY
from hydrocast_plugins.models.anchored_lstm.settings import AnchoredSettings
from hydrocast_plugins.models.anchored_lstm.upstream.routing import fit_routing, routed
from hydrocast_plugins.toolkit.neural import PipelineModel

if TYPE_CHECKING:
    from hydrocast_plugins.toolkit.neural.pipeline import Pipeline

FORECAST_EPOCHS = 3  # times as many tune the shipped weights, as an archive has ways of its own


@dataclass(frozen=True, kw_only=True)
class AnchoredLstm(AnchoredSettings, PipelineModel):
    """A network pretrained on a thousand rivers, which gives the median, the mean and quantiles."""

    default_loss = "blend"

    def check(self, task: Task) -> None:
        super().check(task)
        if self.external and task.free_run:
            raise HydrocastError("model.external corrects issued forecasts. Use protocol=rolling.")
        if isinstance(self.pretrained, Path) and self._is_new_network:
            raise HydrocastError(
                "model.pretrained brings a network. Leave out model.regional, .units and .dense."
            )

    @property
    def imports_forecasts(self) -> bool:
        return self.external is not None

    def with_forecasts(
        self, loaders: Mapping[str, Loader], dataset: Dataset
    ) -> Mapping[str, Loader]:
        if self.external is None:
            return loaders
        from hydrocast_plugins.toolkit.io.flow_forecasts.loading import with_imported

        return with_imported(loaders, dataset, self.external)

    def history(self, step: pd.Timedelta) -> int:
        return memory(step)

    def memory(self, step: pd.Timedelta) -> int:
        return max(memory(step), MEMORY)

    def pipeline(self, task: Task, state: State) -> Pipeline:
        from hydrocast_plugins.models.anchored_lstm.pipelines import pipeline_for

        return pipeline_for(self, task, state)

    def seen_span(self, record: Record) -> tuple[pd.Timestamp, pd.Timestamp] | None:
        return seen_span(record, weights) if (weights := self._pretrained_weights()) else None

    def fit_region(self, basins: Sequence[tuple[Record, Training]]) -> Fit:
        basins = [(record.without_upstream(), training) for record, training in basins]
        self._require_epochs("a regional network starts from no weights")
        fit = super().fit_region([(backflow.raised(*basin)[0], basin[1]) for basin in basins])
        layout = np.array(starts.layout(basins[0][0], basins[0][1].task))
        facts = {"layout": layout, "attribute_names": np.array(self.attributes, str)}
        return replace(fit, state={**fit.state, **facts, **fingerprints([r for r, _ in basins])})

    def fit(self, record: Record, training: Training) -> Fit:
        fit = self._fit_network(record.without_upstream(), training)
        if training.task.free_run or not len(record.flow[training.validation]):
            return fit
        network = partial(self._network_forecast, fit.state, training.task)
        routing = fit_routing(record, training, partial(network, record))
        state = {**fit.state, **routing.state, **fit_ensemble(record, training, network)}
        own = partial(self._own_forecast, state, training.task, record)
        correction = fit_correction(record, training, own)
        notes = (*fit.notes, *routing.notes, *correction.notes)
        return Fit({**state, **correction.state}, fit.diagnostics, notes)

    def forecast(self, state: State, record: Record, issues: Positions, task: Task) -> Forecast:
        forecast = self._own_forecast(state, task, record, issues)
        forecast = with_correction(forecast, state, record, issues, task.leads)
        network = partial(self._network_forecast, state, task)
        return with_members(forecast, record, issues, network) if self.flow_members else forecast

    def _own_forecast(
        self, state: State, task: Task, record: Record, issues: Positions
    ) -> Forecast:
        network = partial(self._network_forecast, state, task)
        forecast = widened(network(record, issues), state, record, issues, task, network)
        return routed(forecast, state, record, issues, task.leads)

    def _fit_network(self, record: Record, training: Training) -> Fit:
        weights, reason = (training.shared, "") if self.regional else self._start(record, training)
        if not weights:
            self._require_epochs(reason or "no pretrained weights are in use")
        notes = [f"Trained from scratch, as {reason}."] if reason else []
        record, shift = backflow.raised(record, training)
        shared = {name: value for name, value in weights.items() if not name.startswith("seen.")}
        has_runs = record.weather_runs and not training.task.future_weather
        is_longer = has_runs and shared and self.pretrained is True
        model = replace(self, epochs=FORECAST_EPOCHS * self.epochs) if is_longer else self
        fit = PipelineModel.fit(model, record, replace(training, shared=shared))
        return Fit({**fit.state, "shift": np.array(shift)}, fit.diagnostics, (*notes, *fit.notes))

    def _network_forecast(
        self, state: State, task: Task, record: Record, issues: Positions
    ) -> Forecast:
        record, shift = record.without_upstream(), float(state.get("shift", 0))
        forecast = super().forecast(state, backflow.shifted(record, shift), issues, task)
        assert isinstance(forecast, Forecast)
        return backflow.lowered(forecast, shift)

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Forecast:
        forecast = self.pipeline(task, state).forecast(state, record, np.arange(start, len(record)))
        assert isinstance(forecast, Forecast)
        return forecast.select((slice(None), 0))

    @property
    def _is_new_network(self) -> bool:
        return bool(self.regional or self.units or self.dense)

    def _pretrained_weights(self) -> State:
        if isinstance(self.pretrained, Path):
            return starts.weights_of_run(self.pretrained)
        return starts.shipped_weights() if self.pretrained and not self._is_new_network else {}

    def _start(self, record: Record, training: Training) -> tuple[State, str]:
        """The weights to start from or else why those asked for cannot be used."""
        if not (weights := self._pretrained_weights()):
            return {}, ""
        if self.pretrained is True and (misfit := starts.misfit(record, training.task)):
            return {}, f"the shipped weights {misfit}"
        if self.pretrained is not True and weights["layout"] != starts.layout(
            record, training.task
        ):
            raise HydrocastError(
                f"The network in {self.pretrained} has {weights['layout']}, and this run has "
                f"{starts.layout(record, training.task)}. Make them the same."
            )
        if training.seen_span and _overlaps_scored_periods(training.seen_span, record, training):
            first, last = map(format_time, training.seen_span)
            return {}, (
                f"the pretrained weights learnt from this river's flows of {first} to {last}, "
                "which would flatter its validation or test in those years"
            )
        if self.pretrained is True:
            return starts.repeated(weights, self.members), ""
        return weights, ""

    def _require_epochs(self, reason: str) -> None:
        if not self.epochs:
            raise HydrocastError(
                f"A network has to be trained, as {reason}. "
                "Use 'hydrocast run', with model.epochs above 0."
            )


def _overlaps_scored_periods(
    span: tuple[pd.Timestamp, pd.Timestamp], record: Record, training: Training
) -> bool:
    validation = record.times[training.validation]
    periods = [training.test_span, *([(validation[0], validation[-1])] if len(validation) else [])]
    return any(period and period[0] <= span[1] and span[0] <= period[1] for period in periods)


PLUGINS = {"anchored_lstm": AnchoredLstm}
