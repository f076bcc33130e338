"""Boosted trees on the default model's features. LightGBM loads only when the model runs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydrocast import Fit, Forecast, Model, Positions, Record, State, Task, Training
from hydrocast_plugins.models.anchored_lstm.features import memory
from hydrocast_plugins.models.lightgbm.settings import TreeSettings
from hydrocast_plugins.toolkit.extras import require_extra


@dataclass(frozen=True, kw_only=True)
class LightGbm(TreeSettings, Model):
    """Boosted trees that give the change from the last flow, as a median, a mean and quantiles."""

    def check(self, task: Task) -> None:
        require_extra("lightgbm")

    def history(self, step: pd.Timedelta) -> int:
        return memory(step)

    def fit(self, record: Record, training: Training) -> Fit:
        from hydrocast_plugins.models.lightgbm.forecasting import fit

        return fit(self, record, training)

    def forecast(self, state: State, record: Record, issues: Positions, task: Task) -> Forecast:
        from hydrocast_plugins.models.lightgbm.forecasting import forecast

        return forecast(self, state, record, issues, task)

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Forecast:
        steps = np.arange(start, len(record))
        return self.forecast(state, record, steps, task).select((slice(None), 0))


PLUGINS = {"lightgbm": LightGbm}
