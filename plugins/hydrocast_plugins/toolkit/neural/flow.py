"""The parts of a `NeuralModel`, which takes scaled flow and weather and gives the flow itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hydrocast import Floats, Loss, Positions, Record, State, Training
from hydrocast_plugins.toolkit.neural.attributes import with_attributes
from hydrocast_plugins.toolkit.neural.common_scales import FLOW_PER_MM
from hydrocast_plugins.toolkit.neural.concentration import Concentration
from hydrocast_plugins.toolkit.neural.parts import Basin, Batch, Head, Inputs, Objective
from hydrocast_plugins.toolkit.neural.pipeline import Pipeline
from hydrocast_plugins.toolkit.neural.training import torch_session
from hydrocast_plugins.toolkit.scaling import Scaler, Target

LEAK = 0.1  # of the gradient below zero flow: a plain ReLU there can die, and stay dry for good
LEAST_SPREAD = 0.04  # of the region's usual one; about 0.1 mm a day


@dataclass(frozen=True)
class ScaledInputs(Inputs):
    """A row of the flow, the inputs, the inputs ahead and the attributes.

    Attributes:
        scaling: `standard` or `min_max`.
    """

    scaling: str

    def fit(self, basin: Basin, train: slice) -> State:
        return vars(getattr(Scaler, self.scaling)(basin.record.data.to_numpy()[train]))

    def rows(self, basin: Basin) -> Floats:
        record, offset, scale = basin.record, basin.state["offset"], basin.state["scale"]
        ahead = basin.task.ahead(record, np.arange(len(record)), range(1, basin.leads[-1] + 1))
        places = record.data.columns.isin(ahead.columns)
        coming = Scaler(offset[places], scale[places])(ahead.select(ahead.columns))
        now = Scaler(offset, scale)(record.data.to_numpy())
        rows = np.hstack([now, coming.swapaxes(1, 2).reshape(len(now), -1)])
        return with_attributes(rows, basin.state)


class FlowHead(Head):
    """One output for each lead: the flow on the loss's scale, less the river's usual level."""

    def fit(self, basin: Basin, training: Training) -> State:
        flow = basin.record.observed[training.train]
        target = Target.of(basin.task.loss, flow)
        level = np.nanmedian(target.encode(flow))
        return {"target_scale": np.array(target.scale), "target_level": np.array(level)}

    def forecast(self, basin: Basin, issues: Positions, outputs: Tensor) -> Floats:
        return _flow(basin, outputs.mean(dim=0))


class FlowObjective(Objective):
    """The user's loss on the observed flows, with its concentration followed through training."""

    def __init__(self, loss: Loss, basins: Sequence[tuple[Basin, Training]]) -> None:
        super().__init__(loss)
        self._drawn: list[tuple[Tensor, Tensor, Tensor]] = []
        self._concentration = Concentration(self.loss)
        basin, training = basins[0]
        first_valid = basin.examples(training.train)[0][:1].sum() + basin.leads[0]
        self._valid_times = basin.record.times[first_valid:] if len(basins) == 1 else None

    def targets(self, basin: Basin, issues: Positions, flows: Floats) -> Sequence[Floats]:
        return [_target(basin).encode(np.nan_to_num(flows))]

    def constants(self, basin: Basin, training: Training) -> Floats:
        dry = _target(basin).encode(np.zeros(len(basin.leads)))
        weight = 1.0
        if FLOW_PER_MM in basin.state:  # on common scales, wet basins would drown the dry ones
            spread = np.nanstd(_target(basin).encode(basin.record.observed[training.train]))
            weight = 1 / (spread + LEAST_SPREAD)
        return np.array(np.broadcast_arrays(basin.state["target_level"], dry, weight))

    def __call__(self, outputs: Tensor, batch: Batch, is_training: bool) -> Tensor:
        (observed,), (level, dry, weight), known = batch.targets, batch.constants, batch.known > 0
        slope = LEAK if is_training else 0
        simulated = dry + torch.nn.functional.leaky_relu(outputs + level - dry, slope)
        if is_training:
            self._drawn.append((batch.steps, simulated.detach(), observed.where(known, torch.nan)))
        pair = (batch.where_known(weight * flows) for flows in (simulated, observed))
        return torch.as_tensor(self.loss.distance(*pair))

    def after_epoch(self) -> dict[str, float]:
        drawn, self._drawn = zip(*self._drawn, strict=True), []
        steps, simulated, observed = (torch.cat(parts, dim=-1).cpu().numpy() for parts in drawn)
        return self._concentration.observe(steps, simulated.T, observed.T)

    def diagnostics(self) -> dict[str, pd.DataFrame]:
        if self._valid_times is None or not self._concentration.applies:
            return {}
        return {"heavy_samples": self._concentration.heavy_samples(self._valid_times)}


def closed_loop(pipeline: Pipeline, state: State, record: Record, start: int) -> Floats:
    """A free run from `start`, which takes each forecast's first step as if it were observed."""
    if FLOW_PER_MM in state:  # a basin with a gauge starts as one without does
        record = record.without_flow()
    basin, window = pipeline.basin(state, record), pipeline.window
    scaled = Scaler(state["offset"][0], state["scale"][0])
    # The first row stands in for those before the record.
    rows = torch.from_numpy(pipeline.rows(basin)[np.r_[start - window : len(record)].clip(min=0)])
    flow = np.empty(len(record) - start)
    # One step at a time leaves a GPU idle.
    with torch_session("cpu", pipeline.schedule.threads), torch.inference_mode():
        network = pipeline.network(rows.shape[1], state)
        for step in range(len(flow)):
            outputs = network(rows[None, step : step + window])
            flow[step] = _flow(basin, outputs)[0, 0]
            rows[step + window, 0] = float(scaled(flow[step]))
    return flow * state.get(FLOW_PER_MM, 1)


def as_output(basin: Basin, flow: Floats) -> Floats:
    """The output of a network that would forecast this `flow`."""
    return _target(basin).encode(flow) - basin.state["target_level"]


def _flow(basin: Basin, outputs: Tensor) -> Floats:
    return _target(basin).decode(outputs.numpy() + basin.state["target_level"])


def _target(basin: Basin) -> Target:
    return Target(basin.task.loss, float(basin.state["target_scale"]))
