"""Run a fitted model. Both forms, of any order, multiply out to one equation:

    ar(B) flow = constant + Σ weights[lag] · weather(t − lag) + ma(B) error

where B steps back once.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.signal import lfilter, lfiltic

from hydrocast import Floats, Positions, Record, Task, calendar_day
from hydrocast_plugins.models.arimax.estimate import bridged, shifted, unbroken


@dataclass(frozen=True)
class Equation:
    ar: Floats
    ma: Floats
    constant: Floats
    weights: Floats  # (lags, columns)
    columns: NDArray[np.str_]
    usual_weather: Floats  # (days of the year, columns)
    mean_flow: Floats

    def simulate(self, record: Record, start: int) -> Floats:
        """Run on from the last observed flow, or from the mean if there is none."""
        drive = self._drive(self._effects(record))
        known = np.flatnonzero(~np.isnan(record.observed[:start]))
        origin = known[-1] + 1 if len(known) else start
        flow, errors = np.full(len(self.ar), self.mean_flow), np.zeros(1)
        if len(known):
            flow = bridged(record.observed[:origin])
            errors = self._errors(record, flow, drive)
        recent = flow[(len(flow) - np.arange(1, len(self.ar))).clip(min=0)]
        state = lfiltic(self.ma, self.ar, recent, errors[::-1][: len(self.ma) - 1])
        ahead = drive[origin:].copy()
        ahead[: len(state)] += state[: len(ahead)]
        return lfilter([1.0], self.ar, ahead)[start - origin :].clip(min=0)

    def forecast(self, record: Record, issues: Positions, task: Task) -> Floats:
        """All issue times advance together, with the coefficients frozen."""
        effects = self._effects(record)
        drive = self._drive(effects)
        flow = bridged(record.observed[: issues.max() + 1])
        errors = np.r_[np.zeros(len(self.ma)), self._errors(record, flow, drive)]
        usual = None if task.future_weather else self._usual_effects(record, task.leads[-1])
        recent = [flow[(issues - back).clip(min=0)] for back in range(len(self.ar) - 1)]
        answers = []
        for lead in range(1, task.leads[-1] + 1):
            valid = issues + lead
            if usual is None:
                value = drive[valid]
            else:
                value = np.full(len(issues), self.constant)
                for lag in range(len(effects)):
                    value += (usual if lag < lead else effects)[lag, (valid - lag).clip(min=0)]
            for weight, past in zip(self.ar[1:], recent, strict=True):
                value -= weight * past
            for lag in range(lead, len(self.ma)):
                value += self.ma[lag] * errors[len(self.ma) + valid - lag]
            recent = [value, *recent][:-1]
            if lead in task.leads:
                answers.append(value)
        return np.column_stack(answers).clip(min=0)

    def _effects(self, record: Record) -> Floats:
        """What each step's weather adds to the flow 0, 1, 2... steps later."""
        return self.weights @ record.data[self.columns.tolist()].to_numpy().T

    def _usual_effects(self, record: Record, beyond: int) -> Floats:
        times = pd.date_range(record.times[0], periods=len(record) + beyond, freq=record.step)
        return (self.weights @ self.usual_weather.T)[:, calendar_day(times)]

    def _drive(self, effects: Floats) -> Floats:
        return self.constant + sum(shifted(effect, lag) for lag, effect in enumerate(effects))

    def _errors(self, record: Record, flow: Floats, drive: Floats) -> Floats:
        unexplained = np.convolve(flow, self.ar)[: len(flow)] - drive[: len(flow)]
        usable = unbroken(~np.isnan(record.observed[: len(flow)]), len(self.ar) - 1)
        return lfilter([1.0], self.ma, unexplained * usable)
