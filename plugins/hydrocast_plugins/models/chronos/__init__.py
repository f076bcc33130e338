"""Chronos-2, as it was published. Its libraries load only when the model runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from tqdm import tqdm

from hydrocast import Fit, Forecast, HydrocastError, Model, Positions, Record, State, Task, Training
from hydrocast_plugins.models.chronos import weights
from hydrocast_plugins.models.chronos.series import LEVELS, Contexts, forecast_of, input_names
from hydrocast_plugins.toolkit.extras import require_extra

PATCH = 16  # the steps that the network reads as one
SERIES_AT_ONCE = 64
LIMIT = 15.0  # of a scaled flow, which is then thousands of times the context's mean
MAY_HAVE_SEEN = "Chronos-2 was trained on public series, which may include this river."


@dataclass(frozen=True, kw_only=True)
class Chronos(Model):
    """Chronos-2, a foundation model for time series, with no training on the river."""

    needs_training = False

    hub_name: str = "amazon/chronos-2"
    """The model's name on the Hugging Face hub. It is downloaded once."""
    path: Path | None = None
    """A folder with `config.json` and `model.safetensors`, to use in place of the hub."""
    context: Annotated[int, Field(ge=PATCH, le=8192)] = 128
    """Steps up to the issue time that it reads. The time of a forecast grows with them."""
    inputs: tuple[str, ...] | None = None
    """The variables or columns that it reads besides the flow; each takes as long as the flow. By
    default rain, temperature, the gauges upstream and whatever is known ahead."""
    threads: PositiveInt = 1
    """CPU threads for one basin."""

    @property
    def is_slow(self) -> bool:
        return True

    def check(self, task: Task) -> None:
        super().check(task)
        require_extra("chronos")
        weights.require_chronos(self.path or weights.downloaded(self.hub_name))

    def history(self, step: pd.Timedelta) -> int:
        return PATCH

    def fit(self, record: Record, training: Training) -> Fit:
        folder = self.path or weights.downloaded(self.hub_name)
        state = {
            "inputs": np.array(input_names(record, self.inputs), str),
            "revision": np.array("" if self.path else folder.name),
            "digest": np.array(weights.digest(folder)),
        }
        return Fit(state, notes=(MAY_HAVE_SEEN,))

    def forecast(self, state: State, record: Record, issues: Positions, task: Task) -> Forecast:
        from hydrocast_plugins.toolkit.neural.training import torch_session

        folder = self.path or weights.downloaded(self.hub_name, str(state["revision"]))
        if weights.digest(folder) != state["digest"]:
            raise HydrocastError(
                f"The weights in {folder} are not those that the run was scored with. "
                "Put those back, or run it again."
            )
        names, leads, flows = state["inputs"].tolist(), np.array(task.leads), []
        contexts = Contexts(record, names, self.context, task)
        size = max(SERIES_AT_ONCE // (1 + len(names)), 1)
        batches = np.split(issues, range(size, len(issues), size))
        with torch_session(task.device, self.threads) as device:
            pipeline = weights.pipeline(folder, str(state["digest"]))
            pipeline.model.to(device)
            for batch in tqdm(batches, record.basin, delay=5, leave=False, disable=None):
                items, knees = contexts.items(batch)
                # With cross-learning, an item would read its future in the contexts of later ones.
                quantiles, _ = pipeline.predict_quantiles(
                    items, task.leads[-1], list(LEVELS), cross_learning=False
                )
                scaled = np.concatenate(quantiles, dtype=float)[:, leads - 1].clip(-LIMIT, LIMIT)
                lowest = contexts.lowest(batch)[:, None, None]
                flows.append(np.maximum(knees[..., None] * np.sinh(scaled), lowest))
        return forecast_of(np.concatenate(flows))


PLUGINS = {"chronos": Chronos}
