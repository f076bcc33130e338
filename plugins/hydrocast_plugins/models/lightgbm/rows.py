"""What the trees see of a case, which is one issue time and one lead."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hydrocast import Floats, Positions, Record, Task, variable_of
from hydrocast_plugins.models.anchored_lstm.features import (
    DRY,
    Norms,
    features,
    memory,
)
from hydrocast_plugins.toolkit.running import before, liquid

Table = NDArray[np.float32]

VALUES_AT_ONCE = 500_000  # issues times leads
RAIN_SPANS = (2, 6, 24)  # steps, over which the rain before a valid time fades
DECIMALS = 6  # or a tree could split on the rounding of a running mean


class Rows:
    """The default model's features, the gauges upstream, the lead, and the weather up to it."""

    def __init__(self, record: Record, anchor: Floats, norms: Norms, task: Task) -> None:
        self.record, self.task, self.norms = record, task, norms
        own = features(record.without_upstream(), anchor, norms, task)
        self.of_steps = _table([own, *_upstream(record, anchor.clip(min=0) + DRY * norms.flow)])

    def __call__(self, issues: Positions, leads: Positions) -> Table:
        """A row for each of the `issues`, with its own lead from `leads`."""
        parts = np.array_split(
            np.arange(len(issues)), 1 + len(issues) * leads.max() // VALUES_AT_ONCE
        )
        coming = np.vstack([self._up_to_lead(issues[part], leads[part]) for part in parts])
        return np.hstack([self.of_steps[issues], coming])

    def _up_to_lead(self, issues: Positions, leads: Positions) -> Table:
        """The features give the weather ahead in blocks, which blur when it comes."""
        if self.task.free_run:
            return _table([leads])
        distinct, rows = np.unique(issues, return_inverse=True)
        ahead = self.task.ahead(self.record, distinct, range(1, leads.max() + 1))
        names = dict.fromkeys(map(variable_of, ahead.columns))
        series = {name: np.asarray(ahead.variable(name)) for name in names}
        if "precip" in series:
            rain = series["precip"].clip(min=0) / self.norms.precip
            rain = liquid(rain, series["temp"]) if "temp" in series else rain
            series |= {f"rain:{span}": _fading_sums(rain, span) for span in RAIN_SPANS}
        return _table([leads, *(values[rows, leads - 1] for values in series.values())])


def _table(columns: list[NDArray[np.float64] | Positions]) -> Table:
    return np.column_stack(columns).round(DECIMALS).astype(np.float32)


def _fading_sums(values: Floats, span: int) -> Floats:
    sums = values.copy()
    for step in range(1, sums.shape[1]):
        sums[:, step] += (1 - 1 / span) * sums[:, step - 1]
    return sums


def _upstream(record: Record, flow: Floats) -> Iterator[Floats]:
    """Each gauge's flow and its changes, as shares of the basin's own; NaN where it is silent."""
    longest = memory(record.step) // 8
    lags = [0, *(2**power for power in range(longest.bit_length()))]
    for column in record.upstream:
        above = record.data[column].mask(record.filled[column]).to_numpy()
        earlier = np.array([before(above, lag) for lag in lags])
        yield above / flow
        yield from -np.diff(earlier, axis=0) / flow
