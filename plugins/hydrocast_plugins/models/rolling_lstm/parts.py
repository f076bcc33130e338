"""The pipeline's parts for a `Chain`, which takes and gives flows on a log scale.

On a linear scale, the low flows that tell a wet basin from a dry one are lost beside the floods.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from hydrocast import Floats, Positions, State, Training, variable_of
from hydrocast_plugins.models.rolling_lstm.network import as_input
from hydrocast_plugins.toolkit.neural.flow import FlowHead, FlowObjective, ScaledInputs
from hydrocast_plugins.toolkit.neural.parts import Basin, Batch

# Each input is there once for every step ahead, and at full size they would drown the flow. The
# seasonal ones are kept smallest, as the network would learn the training days by heart from them.
SIZE, SEASONAL_SIZE = 0.3, 0.03


@dataclass(frozen=True)
class LogInputs(ScaledInputs):
    """A row of the log flow, and of the other inputs as each link of the chain will see them."""

    links: int

    def fit(self, basin: Basin, train: slice) -> State:
        scales, record = super().fit(basin, train), basin.record
        seasonal = [column for column in record.weather if variable_of(str(column)) != "precip"]
        sizes = np.where(record.data.columns.isin(seasonal), SEASONAL_SIZE, SIZE)
        mean = np.nanmean(record.flow[train].clip(min=0)) or 1.0
        return {**scales, "scale": scales["scale"] / sizes, "mean_flow": np.array(mean)}

    def rows(self, basin: Basin) -> Floats:
        horizon = len(basin.leads) // self.links
        block = super().rows(replace(basin, leads=basin.leads[:horizon]))[:, 1:]
        flow = as_input(torch.tensor(basin.flow.clip(min=0) / basin.state["mean_flow"]))
        steps = np.arange(len(block))
        blocks = (block[(steps + n * horizon).clip(max=steps[-1])] for n in range(self.links))
        return np.column_stack([flow.numpy(), *blocks])


class LogHead(FlowHead):
    def forecast(self, basin: Basin, issues: Positions, outputs: Tensor) -> Floats:
        return np.asarray(outputs.double().exp().mean(dim=0).numpy() * basin.state["mean_flow"])


class LogObjective(FlowObjective):
    """The user's loss, still on the flows themselves."""

    def constants(self, basin: Basin, training: Training) -> Floats:
        names = "mean_flow", "target_scale"
        scales = [np.full(len(basin.leads), basin.state[name]) for name in names]
        return np.vstack([super().constants(basin, training), *scales])

    def __call__(self, outputs: Tensor, batch: Batch, is_training: bool) -> Tensor:
        level, *_, mean, scale = batch.constants
        simulated = self.loss.transform(mean * outputs.exp()) / scale
        plain = batch._replace(constants=batch.constants[:-2])
        return super().__call__(simulated - level, plain, is_training)
