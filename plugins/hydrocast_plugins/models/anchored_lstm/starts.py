"""The weights that a basin's network starts from: those that ship, another run's, or none."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from hydrocast import RAIN_CORRELATION, HydrocastError, Record, Run, State, Task, format_step
from hydrocast_plugins.losses.blend import Blend
from hydrocast_plugins.models.anchored_lstm.features import DAY

SHIPPED = files("hydrocast_plugins.models.anchored_lstm.pretrained") / "weights.npz"


@cache
def shipped_weights() -> State:
    with SHIPPED.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return dict(arrays)


def repeated(weights: State, members: int) -> State:
    """The weights of the shipped networks, once for each member."""
    parts = [name.split(".", 2) for name in weights if name.startswith("weights.")]
    networks = len({number for _, number, _ in parts})
    return {
        f"{kind}.{int(number) + member * networks}.{rest}": weights[f"{kind}.{number}.{rest}"]
        for kind, number, rest in parts
        for member in range(members)
    }


def weights_of_run(folder: Path) -> State:
    run = Run(folder)
    if run.config["model"]["name"] != "anchored_lstm" or not (folder / "region").is_dir():
        raise HydrocastError(
            f"{folder} holds no regional anchored_lstm to start from. "
            "Make one with model.regional=true, and give its run folder as model.pretrained."
        )
    return run.region_state()


def misfit(record: Record, task: Task) -> str:
    """Why the shipped weights do not suit a record and a task; empty if they do."""
    others = record.inputs.columns.difference(record.weather.columns)
    if task.free_run:
        return "make no free runs"
    if record.step != DAY:
        return "are for daily steps"
    if not isinstance(task.loss, Blend):  # tuning is too gentle to teach them another
        return "were trained for the loss blend"
    if task.leads[-1] > len(RAIN_CORRELATION):
        return f"reach {len(RAIN_CORRELATION)} days ahead"
    return f"cannot use {', '.join(others)}" if len(others) else ""


def layout(record: Record, task: Task) -> str:
    """All that a network of one's own needs to be the same, if it is to serve another run."""
    ahead = task.ahead(record, np.zeros(1, np.intp)).columns
    leads = f"leads {list(task.leads)}" if task.leads else "a free run"
    columns, coming = ", ".join(record.data.columns), ", ".join(ahead) or "nothing"
    return f"steps of {format_step(record.step)}, {leads}, the columns {columns}, {coming} ahead"
