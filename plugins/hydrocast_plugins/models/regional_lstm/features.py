"""What the network sees at each step. Slow means and snow stores spare it a long warm-up."""

import numpy as np
import pandas as pd

from hydrocast import Floats, Record, Task, variable_of
from hydrocast_plugins.toolkit.running import before, liquid, mean_temperature, means, store

DAY = pd.Timedelta(days=1)
RAIN_DAYS, TEMP_DAYS, SNOW_DAYS = (15, 60, 270), (15, 90), 270
SNOW_LINES = (0, 3)  # °C above the basin's mean at which its low and its high ground freeze
MELT = 3.0  # mm for each degree and day
DRY = 0.01  # of the usual flow, added before a log


def memory(step: pd.Timedelta) -> int:
    """The steps, up to the issue time, on which a row depends."""
    return _steps(max(*RAIN_DAYS, *TEMP_DAYS, SNOW_DAYS), step) + 2


def features(record: Record, task: Task, usual_flow: float) -> Floats:
    """A row for each step, unscaled. Each station or rain product has its own columns."""
    columns = _of_step({str(name): values.to_numpy() for name, values in record.inputs.items()})
    columns += _of_past(record)
    season = 2 * np.pi * record.times.day_of_year.to_numpy() / 365.25
    columns += [np.sin(season), np.cos(season)]
    if not task.free_run:
        columns += _of_flow(record.flow.clip(min=0) / usual_flow)
        ahead = task.ahead(record, np.arange(len(record)))
        for coming in ahead.select(ahead.columns).transpose(1, 2, 0):
            columns += _of_step(dict(zip(ahead.columns, coming, strict=True)))
    return np.column_stack(columns)


def _of_step(inputs: dict[str, Floats]) -> list[Floats]:
    """One step's inputs, with the roots of the rain and the day's range of temperature."""
    by_variable: dict[str, list[Floats]] = {}
    for name, values in inputs.items():
        by_variable.setdefault(variable_of(name), []).append(values)
    mean = {name: np.mean(stations, axis=0) for name, stations in by_variable.items()}
    columns = [*inputs.values(), *map(_root, by_variable.get("precip", ()))]
    if "tmin" in mean and "tmax" in mean:
        columns.append(mean["tmax"] - mean["tmin"])
    temp = mean_temperature(*map(mean.get, ("temp", "tmin", "tmax")))
    if "precip" in mean and temp is not None:
        columns.append(_root(liquid(mean["precip"], temp)))
    return columns


def _of_past(record: Record) -> list[Floats]:
    precip = record.variable("precip")
    temp = mean_temperature(*map(record.variable, ("temp", "tmin", "tmax")))
    rain_spans, temp_spans = (
        tuple(_steps(days, record.step) for days in spans) for spans in (RAIN_DAYS, TEMP_DAYS)
    )
    columns = [] if precip is None else list(map(_root, means(precip, rain_spans)))
    columns += [] if temp is None else means(temp, temp_spans)
    if precip is not None and temp is not None:
        for line in SNOW_LINES:
            melt = MELT * (record.step / DAY) * (temp - line).clip(min=0)
            growth = precip - liquid(precip, temp - line) - melt
            columns.append(np.log1p(store(growth, _steps(SNOW_DAYS, record.step)) / 10))
    return columns


def _of_flow(flow: Floats) -> list[Floats]:
    level = np.log(flow + DRY)
    changes = 5 * (level - before(level)), 2 * (flow - before(flow))
    return [flow, np.sqrt(flow), level, *map(np.arcsinh, changes)]


def _root(rain: Floats) -> Floats:
    """A running mean of zeros may be off by rounding, which the root would magnify."""
    return np.sqrt(rain.clip(min=0) + 1e-3)


def _steps(days: int, step: pd.Timedelta) -> int:
    return max(days * DAY // step, 1)
