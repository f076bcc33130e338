"""Values that are possible but doubtful, and the range of what is possible at all."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrocast.base.notes import Note
from hydrocast.base.times import format_time
from hydrocast.data.record import Record
from hydrocast.data.variables import Floats, Positions, variable_of

CELSIUS = (-90, 60)
CODES = [999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999]  # for no value
POSSIBLE = {
    "flow": (0, 400_000),  # the Amazon in flood
    "precip": (0, 10_000),
    "temp": CELSIUS,
    "tmin": CELSIUS,
    "tmax": CELSIUS,
    "radiation": (-50, 2000),  # a pyranometer reads a little below zero at night
}
SUSPECT = ("negative", "flat", "spike", "step")
FLAT_RUN = pd.Timedelta(days=10)
SPIKE_RATIO = 10
# A step is a sudden jump that lasts: the medians over some days to each side differ this much.
STEP_RATIOS = {365: 200, 30: 500}
STEP_JUMP = 30
MOST_JUMPS = 50
FEWEST_BESIDE = 10
MOST_NAMED = 3


class Stretches(NamedTuple):
    """Where each stretch starts, and the position after its end."""

    starts: Positions
    ends: Positions


def runs_of(is_in: NDArray[np.bool_]) -> Stretches:
    edges = np.flatnonzero(np.diff(is_in, prepend=False, append=False))
    return Stretches(edges[::2], edges[1::2])


def suspects(column: str, values: Floats, step: pd.Timedelta) -> dict[str, Stretches]:
    """A column's stretches of each kind in `SUSPECT` that applies to it."""
    kinds = {}
    if variable_of(column) in ("flow", "precip"):
        kinds["negative"] = runs_of(values < 0)
    if column == "flow":
        kinds["flat"] = _flat_runs(values, step)
        kinds["spike"] = runs_of(_is_spike(values))
        kinds["step"] = _steps(values, step)
    return kinds


def suspect_notes(record: Record) -> Iterator[Note]:
    for column in record.data.columns:
        values = record.data[column].to_numpy()
        for kind, (starts, ends) in suspects(column, values, record.step).items():
            named = [
                " to ".join(dict.fromkeys(map(format_time, record.times[[start, end - 1]])))
                + f": {values[start]:g}"
                for start, end in zip(starts[:MOST_NAMED], ends, strict=False)
            ]
            if more := len(starts) - len(named):
                named.append(f"and {more:,} more, which 'hydrocast data' shows")
            if named:
                yield Note(f"Suspect ({kind}) {column}: {'; '.join(named)}.", "warning")


def _flat_runs(flow: Floats, step: pd.Timedelta) -> Stretches:
    starts, ends = runs_of((flow[1:] == flow[:-1]) & (flow[1:] > 0))  # a dry river is not suspect
    is_long = ends + 1 - starts >= FLAT_RUN / step
    return Stretches(starts[is_long], ends[is_long] + 1)


def _is_spike(flow: Floats) -> NDArray[np.bool_]:
    """One step far above or below both its neighbours, unless all three are low flows."""
    before, now, after = flow[:-2], flow[1:-1], flow[2:]
    higher, lower = np.maximum(before, after), np.minimum(before, after)
    median = pd.Series(flow).median()
    up = (now > SPIKE_RATIO * higher) & (now > median) & (lower > 0)
    down = (SPIKE_RATIO * now < lower) & (lower > median) & (now >= 0) & (higher < 2 * lower)
    return np.pad(up | down, 1)


def _steps(flow: Floats, step: pd.Timedelta) -> Stretches:
    """The first flow after each lasting change of scale, as from m³/s to l/s."""
    wet = np.flatnonzero(flow > 0)
    jumps = np.diff(logs := np.log(flow[wet]))
    sudden = np.flatnonzero(np.abs(jumps) > np.log(STEP_JUMP))
    found: list[int] = []
    for jump in sudden[np.argsort(-np.abs(jumps[sudden]))[:MOST_JUMPS]]:
        for days, ratio in STEP_RATIOS.items():
            reach = max(int(pd.Timedelta(days=days) / step), FEWEST_BESIDE)
            sides = logs[: jump + 1][-reach:], logs[jump + 1 :][:reach]
            low, high = sides if jumps[jump] > 0 else sides[::-1]
            if (
                min(len(low), len(high)) >= FEWEST_BESIDE
                and all(abs(jump - other) > reach for other in found)
                and np.median(high) - np.median(low) > np.log(ratio)
                and np.quantile(high, 0.1) - np.quantile(low, 0.9) > np.log(SPIKE_RATIO)
            ):
                found.append(jump)
    starts = wet[np.sort(np.array(found, np.intp)) + 1]
    return Stretches(starts, starts + 1)
