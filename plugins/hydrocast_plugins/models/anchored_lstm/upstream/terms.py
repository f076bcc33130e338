"""The water on its way to a gauge: the recent changes of each gauge above it, and of its own."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hydrocast import Floats, Positions, Record
from hydrocast_plugins.models.anchored_lstm.features import DAY

LONGEST_TRAVEL = 10 * DAY
HEAVY_RAIN = 5  # mm a day
OWN = -1  # the source of the terms that no gauge upstream gives


class Terms(NamedTuple):
    values: Floats  # (issues, terms), scaled to the basin's flow; NaN where a gauge is silent
    sources: Positions  # (terms): the number of each one's gauge, or `OWN`


@dataclass(frozen=True)
class Reaches:
    """The gauges above a basin, or any other measured inputs."""

    columns: NDArray[Any]
    sizes: Floats  # the mean size of each, and last of the basin's own flow
    travel: Positions  # in steps

    @classmethod
    def of(cls, record: Record, columns: list[str], train: slice) -> Self:
        series = [_measured(record, column)[train] for column in [*columns, "flow"]]
        sizes = np.array([np.nanmean(np.abs(values)) or 1.0 for values in series])
        longest = min(max(LONGEST_TRAVEL // record.step, 1), len(series[-1]) // 4)
        travel = [_travel_time(above, series[-1], longest) for above in series[:-1]]
        return cls(np.array(columns), sizes, np.array(travel))

    def terms(self, record: Record, issues: Positions, lead: int, median: Floats) -> Terms:
        """`median` is the network's forecast at this `lead`."""
        flow = record.flow / self.sizes[-1]
        own = _changes(flow, issues, _lags(0, 0))
        parts = [np.column_stack([median / self.sizes[-1] - flow[issues], own])]
        for column, size, travel in zip(self.columns, self.sizes, self.travel, strict=False):
            above = _measured(record, column) / size
            excess = above[(issues - travel).clip(min=0)] - flow[issues]
            parts.append(np.column_stack([excess, _changes(above, issues, _lags(travel, lead))]))
        # A flood spills over the banks, and so travels otherwise than a small rise.
        height = np.tanh(np.log(flow[issues].clip(min=0.01)))[:, None]
        conditions = _conditions(record, issues)
        parts = [_varied(part, height, conditions) for part in parts]
        sources = np.repeat(np.arange(OWN, len(self.columns)), [part.shape[1] for part in parts])
        return Terms(self.sizes[-1] * np.hstack(parts), sources)


def _varied(terms: Floats, height: Floats, conditions: Floats) -> Floats:
    """Copies that let a weight vary with the height, the sign and, for three, the conditions."""
    by_height = terms * height, terms * height**2
    return np.hstack([terms, *by_height, terms.clip(min=0), *(terms[:, :3] * conditions)])


def _conditions(record: Record, issues: Positions) -> Floats:
    """Whether the river is rising, and has had rain now and a step before, as (3, issues, 1)."""
    earlier, rain = (issues - 1).clip(min=0), record.variable("precip")
    now, then = record.flow[issues], record.flow[earlier]
    found = [np.tanh(10 * (now - then) / (np.abs(now) + np.abs(then) + 1e-9))]
    if rain is not None:
        wetness = np.tanh(np.sqrt(rain.clip(min=0) * (DAY / record.step) / HEAVY_RAIN))
        found += [wetness[issues], wetness[earlier]]
    return np.array(found)[..., None]


def _measured(record: Record, column: str) -> Floats:
    return np.where(record.filled[column].to_numpy(), np.nan, record.data[column].to_numpy())


def _travel_time(above: Floats, below: Floats, longest: int) -> int:
    """The lag, in steps, at which the changes of two series agree best."""
    first, second = (np.nan_to_num(np.diff(values)) for values in (above, below))
    agreement = [first[: len(first) - lag] @ second[lag:] for lag in range(longest + 1)]
    return int(np.argmax(np.abs(agreement)))


def _lags(travel: int, lead: int) -> Positions:
    """They are closest together around the water that arrives now, and that arrives at the lead."""
    widths = 3 ** np.arange(1 + int(np.log(max(travel, 1)) / np.log(3)))
    around = np.array([[travel], [travel - lead]]) + np.concatenate([-widths, [0], widths])
    return np.union1d(around.clip(min=0), [0, 1, 2, 3])


def _changes(values: Floats, issues: Positions, lags: Positions) -> Floats:
    return -np.diff(values[(issues[:, None] - lags).clip(min=0)], axis=1)
