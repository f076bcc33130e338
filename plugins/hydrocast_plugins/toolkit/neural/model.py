"""The bases of torch models. Importing them does not load torch."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import pandas as pd
from pydantic import PositiveInt

from hydrocast import (
    Fit,
    Floats,
    Forecast,
    HydrocastError,
    Model,
    Positions,
    Record,
    State,
    Task,
    Training,
)
from hydrocast_plugins.toolkit.neural.schedule import Schedule

if TYPE_CHECKING:
    from torch import nn

    from hydrocast_plugins.toolkit.neural.pipeline import Pipeline


@dataclass(frozen=True, kw_only=True)
class PipelineModel(Model, Schedule):
    """A model that chooses every part of its `Pipeline`, which then fits and forecasts."""

    regional: bool = False
    """Train one network on all basins."""
    attributes: tuple[str, ...] = ()
    """The basin attributes that a regional network takes as inputs."""

    @abstractmethod
    def pipeline(self, task: Task, state: State) -> Pipeline:
        """The parts of the model. Import them in here, so that listing the plugins stays quick.

        Args:
            task: What the model is asked.
            state: The weights that the pipeline will start from or forecast with, if any.
        """

    def memory(self, step: pd.Timedelta) -> int:
        """The most rows of this `step`, up to the issue time, on which a forecast depends."""
        return self.history(step)

    def check(self, task: Task) -> None:
        super().check(task)
        if self.attributes and not self.regional:
            raise HydrocastError(
                "model.attributes tell basins apart, which only a regional network needs. "
                "Add model.regional=true, or leave them out."
            )

    @property
    def is_regional(self) -> bool:
        return self.regional

    @property
    def serves_ungauged(self) -> bool:
        return self.regional

    def fit_region(self, basins: Sequence[tuple[Record, Training]]) -> Fit:
        shared = [(self._inputs(record), training) for record, training in basins]
        return self.pipeline(basins[0][1].task, {}).fit_region(shared)

    def fit(self, record: Record, training: Training) -> Fit:
        return self.pipeline(training.task, training.shared).fit(self._inputs(record), training)

    def forecast(
        self, state: State, record: Record, issues: Positions, task: Task
    ) -> Floats | Forecast:
        first = max(0, int(issues.min()) + 1 - self.memory(record.step))
        recent = replace(record, data=record.data.iloc[first:], filled=record.filled.iloc[first:])
        return self.pipeline(task, state).forecast(state, self._inputs(recent), issues - first)

    def _inputs(self, record: Record) -> Record:
        """Each basin has its own gauges upstream, which a shared network cannot read."""
        return record.without_upstream() if self.regional else record


@dataclass(frozen=True, kw_only=True)
class NeuralModel(PipelineModel):
    """A network from a window of scaled flow and inputs to the flow at each lead.

    You give the backbone. Windows, scaling, losses, early stopping, regional training and the
    free run come with the pipeline.
    """

    default_loss = "mae"

    window: PositiveInt = 10
    """Steps of past flow and weather that the network sees."""
    horizon: PositiveInt = 1
    """For a free run, the steps of weather ahead that it sees and of flow that it learns."""
    scaling: Literal["standard", "min_max"] = "standard"
    """How inputs are scaled, from the training period."""

    @abstractmethod
    def network(self, inputs: int, outputs: int) -> nn.Module:
        """A new module from (batch, window, inputs) to (batch, outputs). Input 0 is the flow.

        Import torch in here, so that listing the plugins stays quick.
        """

    def history(self, step: pd.Timedelta) -> int:
        return self.window

    def pipeline(self, task: Task, state: State) -> Pipeline:
        from hydrocast_plugins.toolkit.neural.flow import FlowHead, FlowObjective, ScaledInputs
        from hydrocast_plugins.toolkit.neural.pipeline import Pipeline

        return Pipeline(
            task=task,
            leads=task.leads or tuple(range(1, self.horizon + 1)),
            inputs=ScaledInputs(self.scaling),
            window=self.window,
            backbone=self.network,
            head=FlowHead(),
            objective=FlowObjective,
            schedule=self,
            attributes=self.attributes,
        )

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Floats:
        from hydrocast_plugins.toolkit.neural.flow import closed_loop

        return closed_loop(self.pipeline(task, state), state, record, start)
