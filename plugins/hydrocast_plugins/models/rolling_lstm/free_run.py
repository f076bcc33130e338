"""Run a `Chain` through a whole period, a forecast at a time."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from hydrocast import Floats, Record, State
from hydrocast_plugins.models.rolling_lstm.network import Chain, as_input
from hydrocast_plugins.toolkit.neural.common_scales import FLOW_PER_MM
from hydrocast_plugins.toolkit.neural.pipeline import Pipeline, Prepared
from hydrocast_plugins.toolkit.neural.training import torch_session
from hydrocast_plugins.toolkit.scaling import Target

RUNS = 8


def simulate(pipeline: Pipeline, state: State, record: Record, start: int) -> Floats:
    """The flow from `start` to the record's end."""
    if FLOW_PER_MM in state:  # a basin with a gauge starts as one without does
        record = record.without_flow()
    rows = pipeline.rows(pipeline.basin(state, record))
    # So few rows at a time leave a GPU idle.
    with torch_session("cpu", pipeline.schedule.threads):
        network = pipeline.network(rows.shape[1], state)
        flow = _relative_flow(network, pipeline.window, rows, slice(start, len(rows)))
    return flow * state["mean_flow"] * state.get(FLOW_PER_MM, 1)


def validation_loss(window: int, network: nn.Module, basins: Sequence[Prepared]) -> float:
    """The loss of a free run through the validation period, as a mean over the basins."""
    losses = []
    for basin, training, rows, _ in basins:
        observed = basin.record.observed[training.validation]
        if (known := ~np.isnan(observed)).any():
            flow = _relative_flow(network, window, rows(), training.validation)
            target = Target(basin.task.loss, float(basin.state["target_scale"]))
            losses.append(target.distance(flow[known] * basin.state["mean_flow"], observed[known]))
    return float(np.mean(losses))


@torch.no_grad()
def _relative_flow(
    network: nn.Module, window: int, rows: NDArray[np.float32], period: slice
) -> Floats:
    """The flow over its mean, as the mean of runs that pass from link to link at different steps.

    A single run would jump wherever one forecast ends and the next begins.
    """
    assert isinstance(network, Chain)
    horizon, steps = network.horizon, period.stop - period.start
    device = next(network.parameters()).device
    # The first and last row stand in for those outside the record.
    needed = np.arange(period.start - window, period.stop + 2 * horizon).clip(0, len(rows) - 1)
    inputs = torch.tensor(rows[needed, : 1 + network.block], device=device)
    advance = (horizon - torch.arange(RUNS, device=device) * horizon // RUNS).unique()[:, None]
    fed = inputs[:, 0].repeat(len(advance), 1)
    flows = torch.zeros_like(fed)
    places = torch.arange(window + horizon, device=device).repeat(len(advance), 1)
    for link in range(1 + math.ceil((steps - 1) / horizon)):
        past, coming = places.split([window, horizon], dim=1)
        forecast = network.once(fed.gather(1, past), inputs[past, 1:]).exp()
        flows.scatter_(1, coming, forecast)
        fed.scatter_(1, coming, as_input(forecast))
        places = places + (horizon if link else advance)
    return flows[:, window : window + steps].mean(dim=0).double().cpu().numpy()
