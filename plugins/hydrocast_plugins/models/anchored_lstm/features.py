"""What the network sees at each step. Nothing here looks further back than `memory`."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from hydrocast import Ahead, Floats, Record, Task, variable_of
from hydrocast_plugins.toolkit.running import before, liquid, lowest

DAY = pd.Timedelta(days=1)
MEMORY = 60 * DAY
FEWEST_STEPS = 16  # of memory, for records with a long step
RECURRENT = 5  # the first columns, which the LSTM reads
DRY = 0.002  # of the mean flow, added before a log
BLOCKS = 12  # the most stretches that the weather ahead is averaged over
VALUES_AT_ONCE = 2_000_000


def memory(step: pd.Timedelta) -> int:
    """The steps, up to the issue time, on which a forecast depends."""
    return max(MEMORY // step, FEWEST_STEPS)


@dataclass(frozen=True)
class Norms:
    """What is usual on a river, from its training period."""

    flow: float
    change: float  # of the log of the flow, in one step
    precip: float

    @classmethod
    def of(cls, record: Record, anchor: Floats, train: slice) -> Self:
        flow = anchor[train].clip(min=0)
        mean = float(flow.mean()) or 1.0
        change = float(np.abs(np.diff(np.log(flow / mean + DRY))).mean())
        precip = record.variable("precip")
        rain = 0.0 if precip is None else float(precip[train].clip(min=0).mean())
        return cls(mean, max(change, 1e-4), rain or 1.0)


def features(record: Record, anchor: Floats, norms: Norms, task: Task) -> Floats:
    """One row for each step, unscaled, with whatever the task shows ahead."""
    past = _Past(memory(record.step) - 1)  # a change needs one step more
    flow, coming = anchor.clip(min=0) / norms.flow, _coming(record, norms, task)
    groups = [_of_flow(flow, norms.change, past)]
    names = dict.fromkeys(variable_of(str(column)) for column in record.data.columns[1:])
    weather = {name: np.asarray(record.variable(name)) for name in names}
    if "precip" in weather:
        precip = weather.pop("precip").clip(min=0) / norms.precip
        groups.append(_of_precip(precip, weather.get("temp"), flow, past, coming))
    groups += [_of_other(values, past, coming[name]) for name, values in weather.items()]
    groups.append(_of_calendar(record))
    thaw = _of_thaw(weather["temp"], past) if "temp" in weather else []
    # The LSTM reads the flow's level and then the first column of each group.
    first = [np.log(flow + DRY), *(group[0] for group in groups)]
    return np.array([*first, *(column for group in groups for column in group[1:]), *thaw]).T


class _Past:
    """Running means whose weights fade, and end after `reach` steps."""

    def __init__(self, reach: int) -> None:
        self.reach = reach
        self.spans = [4**power for power in range(1, 12) if 4**power < 2 * reach]

    def mean(self, values: Floats, span: float) -> Floats:
        weights = (1 - 1 / span) ** np.arange(min(self.reach, int(8 * span)))
        padded = np.concatenate([np.full(len(weights) - 1, values[0]), values])
        return np.convolve(padded, weights / weights.sum(), "valid")


def _coming(record: Record, norms: Norms, task: Task) -> dict[str, list[Floats]]:
    """Each variable's means over the steps ahead: single steps at first, then longer stretches."""
    coming: dict[str, list[Floats]] = defaultdict(list)
    steps = np.arange(len(record))
    if not task.leads or not task.ahead(record, steps[:1]).columns:
        return coming
    edges = np.unique(np.append(0, np.geomspace(1, task.leads[-1], BLOCKS).round().astype(int)))
    for first, last in pairwise(edges):
        parts = np.array_split(steps, 1 + len(steps) * (last - first) // VALUES_AT_ONCE)
        leads = range(first + 1, last + 1)
        means = [_means(task.ahead(record, part, leads), norms) for part in parts]
        for name in means[0]:
            coming[name].append(np.concatenate([part[name] for part in means]))
    return coming


def _means(ahead: Ahead, norms: Norms) -> dict[str, Floats]:
    values = {name: np.asarray(ahead.variable(name)) for name in map(variable_of, ahead.columns)}
    if "precip" in values:
        values["precip"] = values["precip"].clip(min=0) / norms.precip
        if "temp" in values:
            values["precip:rain"] = liquid(values["precip"], values["temp"])
            values["temp:warmth"] = values["temp"].clip(min=0)
    return {name: steps.mean(axis=1) for name, steps in values.items()}


def _of_flow(flow: Floats, usual_change: float, past: _Past) -> list[Floats]:
    level = np.log(flow + DRY)
    change = (level - before(level)) / usual_change
    fine = np.arcsinh(5 * change)  # a recession's small steps matter as much as a flood's
    return [
        change,
        fine,
        before(fine),
        before(fine, 2),
        np.arcsinh(5 * past.mean(change, 3)),
        np.arcsinh(5 * past.mean(change.clip(max=0), 8)),
        np.sqrt(change.clip(min=0)),
        np.log(np.abs(flow - before(flow)) / (flow + DRY) + 0.01),
        np.sqrt(flow),
        np.log(past.mean(np.abs(change), 5) + 0.05),
        *(level - past.mean(level, span) for span in past.spans),
        *(
            np.log((level - lowest(level, steps)) / usual_change + 0.2)
            for steps in (5, past.reach // 2)
        ),
    ]


def _of_precip(
    precip: Floats, temp: Floats | None, flow: Floats, past: _Past, coming: dict[str, list[Floats]]
) -> list[Floats]:
    root = np.sqrt(precip)
    means = {span: past.mean(precip, span) for span in past.spans}
    columns = [root, precip, before(root), *map(np.sqrt, means.values())]
    for mean in coming["precip"]:
        columns += [mean, np.sqrt(mean)]
    rain = precip
    if temp is not None:
        rain = liquid(precip, temp)
        snow, warmth = np.sqrt(past.mean((precip - rain).clip(min=0), past.reach)), temp.clip(min=0)
        columns += [snow, warmth, snow * np.sqrt(warmth), np.sqrt(past.mean(rain, 8))]
        columns += map(np.sqrt, [rain, *coming["precip:rain"]])
        columns += [snow * np.sqrt(mean) for mean in coming["temp:warmth"]]
    for span in past.spans[1:]:  # water that has come in and has not yet run off
        columns.append(np.log((means[span] + 0.05) / (past.mean(flow, span) + 0.05)))
    # Rain counts for more against a low flow, and runs off more from a wet basin.
    return [*columns, np.log1p(0.2 * rain / (flow + 0.1)), np.log1p(0.2 * rain * np.sqrt(flow))]


def _of_thaw(temp: Floats, past: _Past) -> list[Floats]:
    """Recent frost and warmth, and each crossing of the freezing point."""
    side = np.tanh(temp / 2)
    frost, warmth = (past.mean(part, 8) for part in (temp.clip(max=0), temp.clip(min=0)))
    return [past.mean(temp, 3), frost, warmth, side, side - before(side)]


def _of_other(values: Floats, past: _Past, coming: list[Floats]) -> list[Floats]:
    changes = (mean - values for mean in coming)
    return [values, values - before(values), past.mean(values, past.spans[-2]), *changes]


def _of_calendar(record: Record) -> list[Floats]:
    days = (record.times.to_numpy() - np.datetime64("2000-01-01")) / np.timedelta64(1, "D")
    cycles = [365.2425, 1] if record.step < DAY else [365.2425]
    return [wave(2 * np.pi * days / cycle) for cycle in cycles for wave in (np.sin, np.cos)]
