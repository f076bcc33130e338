"""The field's usual model of many basins: one LSTM, told apart by their attributes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from hydrocast import Floats, Record, State, Task
from hydrocast_plugins.models.regional_lstm.features import memory
from hydrocast_plugins.toolkit.neural import PipelineModel

if TYPE_CHECKING:
    from hydrocast_plugins.toolkit.neural.pipeline import Pipeline


@dataclass(frozen=True, kw_only=True)
class RegionalLstm(PipelineModel):
    """One LSTM for many basins, from weather and attributes. It also serves those with no gauge."""

    default_loss = "huber"

    regional: bool = True
    """Train one network on all basins."""
    members: PositiveInt = 2
    """Networks to train and average. They train side by side, as far as there are cores."""
    units: PositiveInt = 96
    """Units in the LSTM layer."""
    dense: PositiveInt = 64
    """Units in the gated layer that follows."""
    warm_up: PositiveInt = 32
    """Steps that the LSTM reads before its first answer. It then answers for twice as many."""
    epochs: PositiveInt = 16
    patience: PositiveInt = 100
    batch_size: PositiveInt = 2048
    learning_rate: PositiveFloat = 0.008
    weight_decay: NonNegativeFloat = 0.15
    optimiser: Literal["adam", "muon"] = "muon"

    def history(self, step: pd.Timedelta) -> int:
        return 2 * self.warm_up

    def memory(self, step: pd.Timedelta) -> int:
        return 3 * self.warm_up + memory(step)

    def pipeline(self, task: Task, state: State) -> Pipeline:
        from torch import nn

        from hydrocast_plugins.models.regional_lstm.network import BasinInputs, BasinNetwork
        from hydrocast_plugins.toolkit.neural.batches import Sequences
        from hydrocast_plugins.toolkit.neural.flow import FlowHead, FlowObjective
        from hydrocast_plugins.toolkit.neural.pipeline import Pipeline

        sizes = self.units, self.dense, task.free_run
        return Pipeline(
            task=task,
            leads=task.leads or (0,),  # a free run gives the flow of the step whose weather it has
            inputs=BasinInputs(),
            window=self.warm_up,
            backbone=lambda inputs, outputs: nn.ModuleList(
                BasinNetwork(inputs, outputs, *sizes) for _ in range(self.members)
            ),
            head=FlowHead(),
            objective=FlowObjective,
            schedule=self,
            attributes=self.attributes,
            sequences=Sequences(run_up=self.warm_up, cases=2 * self.warm_up),
            forecasts_in_blocks=True,
            prefers_common_scales=True,
            half_precision=True,
            fewest_batches=48,
        )

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Floats:
        steps = np.arange(start, len(record))
        return np.asarray(self.forecast(state, record, steps, task))[:, 0]


PLUGINS = {"regional_lstm": RegionalLstm}
