"""The scaled rows of `regional_lstm`, and the network that reads them."""

import numpy as np
import torch
from torch import Tensor, nn

from hydrocast import Floats, State
from hydrocast_plugins.models.regional_lstm.features import features
from hydrocast_plugins.toolkit.neural.attributes import with_attributes
from hydrocast_plugins.toolkit.neural.flow import as_output
from hydrocast_plugins.toolkit.neural.parts import Basin, Inputs
from hydrocast_plugins.toolkit.scaling import Scaler

FORGET_BIAS = 2.0


class BasinInputs(Inputs):
    """Each row starts with the output for the last flow or, in a free run, for a dry river."""

    def fit(self, basin: Basin, train: slice) -> State:
        usual = float(np.abs(basin.flow[train]).mean()) or 1.0
        scaler = Scaler.standard(features(basin.record, basin.task, usual)[train])
        return {"usual_flow": np.array(usual), **vars(scaler)}

    def rows(self, basin: Basin) -> Floats:
        state, flow = basin.state, basin.flow
        rows = features(basin.record, basin.task, float(state["usual_flow"]))
        scaled = Scaler(state["offset"], state["scale"])(rows)
        start = as_output(basin, np.zeros(len(flow)) if basin.task.free_run else flow)
        return with_attributes(np.column_stack([start, scaled]), state)


class BasinNetwork(nn.Module):
    """An LSTM, then a gated layer that also sees the step's own inputs."""

    def __init__(self, inputs: int, outputs: int, units: int, dense: int, free_run: bool) -> None:
        super().__init__()
        self.free_run = free_run
        self.lstm = nn.LSTM(inputs, units, batch_first=True)
        nn.init.constant_(self.lstm.get_parameter("bias_hh_l0")[units : 2 * units], FORGET_BIAS)
        self.gated = nn.Linear(units + inputs, 2 * dense)
        self.head = nn.Linear(dense, outputs)
        for zero in self.head.parameters():
            nn.init.zeros_(zero)

    def forward(self, windows: Tensor, cases: int) -> Tensor:
        """From (batch, steps, inputs) to the outputs of the last `cases` steps of each window."""
        latest, states = windows[:, -cases:], self.lstm(windows)[0][:, -cases:]
        seen = torch.cat([states, latest.to(states)], dim=2).flatten(0, 1)
        gate, value = self.gated(seen).chunk(2, dim=1)
        change = self.head(nn.functional.silu(gate) * value).float()
        if self.free_run:  # squared, for fine steps at low flow and large ones in a flood
            change = 0.4 * nn.functional.softplus(change + 0.5) ** 2
        return latest[..., :1].flatten(0, 1) + change
