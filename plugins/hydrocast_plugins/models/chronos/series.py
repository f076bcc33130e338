"""Between a record and the series that Chronos-2 takes and gives."""

from typing import Any

import numpy as np

from hydrocast import Floats, Forecast, Positions, Record, Task, columns_of, unknown, variable_of

USUAL_INPUTS = ("precip", "temp")
LEVELS = (0.01, *(step / 20 for step in range(1, 20)), 0.99)  # those that it was trained on
REPORTED = (0.05, 0.1, 0.25, 0.75, 0.9, 0.95)
KNEE = 0.02  # of the context's mean flow: the scale is linear below it, and a log above


def input_names(record: Record, chosen: tuple[str, ...] | None) -> list[str]:
    """Variables, whose stations are averaged, or single columns."""
    columns = list(record.inputs.columns)
    variables = list(dict.fromkeys(map(variable_of, columns)))
    if chosen is None:
        usual = [name for name in variables if name in (*USUAL_INPUTS, *record.known_ahead)]
        return [*usual, *record.upstream]
    for name in chosen:
        if name not in (*variables, *columns):
            raise unknown("name in model.inputs", name, {*variables, *columns})
    return list(chosen)


class Contexts:
    """The steps up to each issue time, as the library's inputs. A gap is NaN, which it masks."""

    def __init__(self, record: Record, names: list[str], length: int, task: Task) -> None:
        self.record, self.length, self.task = record, length, task
        self.columns = {
            name: [name] if name in record.data else columns_of([name], record.data.columns)
            for name in names
        }
        measured = record.data.mask(record.filled)
        self.inputs = {n: measured[c].mean(axis=1).to_numpy() for n, c in self.columns.items()}
        self.observed = record.observed

    def items(self, issues: Positions) -> tuple[list[dict[str, Any]], Floats]:
        """An item for each issue time, and the flow by which each was scaled."""
        flow = self._windows(self.observed, issues)
        flow[:, -1] = self.record.flow[issues]  # so that no context is empty
        knees = _knees(flow)
        ahead = self.task.ahead(self.record, issues)
        past, future = {}, {}
        for name, columns in self.columns.items():
            past[name] = self._windows(self.inputs[name], issues)
            if columns[0] in ahead.columns:
                future[name] = ahead.select(columns).mean(axis=2)
            elif columns[0] in self.record.upstream:
                past[name] = np.arcsinh(past[name] / _knees(past[name]))
        items = [
            {
                "target": target,
                "past_covariates": {name: values[row] for name, values in past.items()},
                "future_covariates": {name: values[row] for name, values in future.items()},
            }
            for row, target in enumerate(np.arcsinh(flow / knees))
        ]
        return items, knees

    def lowest(self, issues: Positions) -> Floats:
        """Zero, or no limit where the river has flowed backwards in the context."""
        flows_back = (self._windows(self.observed, issues) < 0).any(axis=1)
        return np.where(flows_back, -np.inf, 0)

    def _windows(self, values: Floats, issues: Positions) -> Floats:
        """All have one length, so that a forecast does not depend on the others in its batch."""
        steps = issues[:, None] + np.arange(1 - self.length, 1)
        return np.where(steps >= 0, values[steps.clip(min=0)], np.nan)


def forecast_of(flows: Floats) -> Forecast:
    """From the flows at `LEVELS`, as (issues, leads, levels)."""
    flows = np.sort(flows)  # the network's own may cross
    shares = np.diff([0, *np.convolve(LEVELS, [0.5, 0.5], "valid"), 1])
    quantiles = {level: flows[..., LEVELS.index(level)] for level in REPORTED}
    return Forecast(flows[..., LEVELS.index(0.5)], flows @ shares, quantiles)


def _knees(windows: Floats) -> Floats:
    sizes = np.nansum(np.abs(windows), axis=1) / np.isfinite(windows).sum(axis=1).clip(min=1)
    return KNEE * np.where(sizes > 0, sizes, 1)[:, None]
