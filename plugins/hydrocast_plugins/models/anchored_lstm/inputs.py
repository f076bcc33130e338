"""The anchor that a forecast starts from, and the features scaled for the network."""

from dataclasses import astuple, replace

import numpy as np
import pandas as pd

from hydrocast import (
    Fit,
    Floats,
    Forecast,
    HydrocastError,
    Model,
    Record,
    State,
    Task,
    Training,
    plugin,
)
from hydrocast_plugins.models.anchored_lstm.features import DAY, Norms, features
from hydrocast_plugins.toolkit.neural.attributes import with_attributes
from hydrocast_plugins.toolkit.neural.parts import Basin, Inputs
from hydrocast_plugins.toolkit.scaling import Scaler

PREFIX = "anchor."
# With no gauge, the anchor is a share of the rain, let out of a fast and a slow store.
RUNOFF, RUNOFF_RATIO, STORE_TIMES = "runoff_ratio", 0.35, (7 * DAY, 120 * DAY)
SOFT_LIMIT, HARD_LIMIT = 3.0, 10.0  # standard deviations of an input


class AnchoredInputs(Inputs):
    """The anchor is the last flow or, in a free run, another model's simulation."""

    def fit_flow(self, record: Record, training: Training) -> Fit:
        if not training.task.free_run:
            return Fit()
        if training.ungauged:  # there is no flow to calibrate a model on
            if record.variable("precip") is None:
                raise HydrocastError("A basin with no flow is simulated from its rain. Add precip.")
            return Fit({RUNOFF: np.array(RUNOFF_RATIO)})
        model, task = _anchor_model(record, training.task)
        fit = model.fit(record, replace(training, task=task, shared={}))
        return Fit({PREFIX + name: value for name, value in fit.state.items()}, notes=fit.notes)

    def flow(self, state: State, record: Record, task: Task) -> Floats:
        if not task.free_run:
            return record.flow
        if RUNOFF in state:
            rain = pd.Series(record.variable("precip")).clip(lower=0)
            stores = [rain.ewm(span=max(span / record.step, 1)).mean() for span in STORE_TIMES]
            return state[RUNOFF] * np.mean(stores, axis=0)
        model, task = _anchor_model(record, task)
        fitted = {
            name.removeprefix(PREFIX): state[name] for name in state if name.startswith(PREFIX)
        }
        weather = record.as_of(record.times[0] - record.step, record.times[-1], True)
        flow = model.simulate(fitted, weather, 0, task)
        return flow.predicted if isinstance(flow, Forecast) else flow

    def fit(self, basin: Basin, train: slice) -> State:
        norms = Norms.of(basin.record, basin.flow, train)
        scaler = Scaler.standard(features(basin.record, basin.flow, norms, basin.task)[train])
        return {"norms": np.array(astuple(norms)), **vars(scaler)}

    def rows(self, basin: Basin) -> Floats:
        """Squeezed, so that a value far outside the training range does no harm."""
        state = basin.state
        rows = features(basin.record, basin.flow, Norms(*state["norms"]), basin.task)
        rows = with_attributes(Scaler(state["offset"], state["scale"])(rows), state)
        squeezed = SOFT_LIMIT * np.arcsinh(rows.astype(np.float32) / SOFT_LIMIT)
        return squeezed.clip(-HARD_LIMIT, HARD_LIMIT)


def anchor_name(record: Record, task: Task) -> str:
    if not task.free_run:
        return "persistence"
    return "climatology" if record.variable("precip") is None else "sma"


def _anchor_model(record: Record, task: Task) -> tuple[Model, Task]:
    model: Model = plugin("model", anchor_name(record, task))
    loss = plugin("loss", model.default_loss) if model.default_loss else task.loss
    return model, replace(task, loss=loss)
