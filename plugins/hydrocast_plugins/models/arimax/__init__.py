"""ARIMAX as Perazzolo et al. (2025) state it, and the regression that goes by the same name."""

from dataclasses import dataclass

import pandas as pd

from hydrocast import Fit, Floats, Model, Positions, Record, State, Task, Training
from hydrocast_plugins.models.arimax.settings import ArimaxSettings

STEPS_PER_MA_TERM = 10  # for the errors to forget that they started from zero


@dataclass(frozen=True, kw_only=True)
class Arimax(ArimaxSettings, Model):
    """A linear equation in past flow, past errors and the weather (ARIMAX)."""

    def history(self, step: pd.Timedelta) -> int:
        p, d, q = self.max_order if isinstance(self.order, str) else self.order
        return max(1, max(p, self.lags) + d + STEPS_PER_MA_TERM * q)

    def fit(self, record: Record, training: Training) -> Fit:
        from hydrocast_plugins.models.arimax.fitting import fit

        return fit(self, record, training)

    def forecast(self, state: State, record: Record, issues: Positions, task: Task) -> Floats:
        from hydrocast_plugins.models.arimax.equation import Equation

        return Equation(**state).forecast(record, issues, task)

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Floats:
        from hydrocast_plugins.models.arimax.equation import Equation

        return Equation(**state).simulate(record, start)


PLUGINS = {"arimax": Arimax}
