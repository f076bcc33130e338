"""The weather runs of a live forecast: whether they reach its leads, and whether they are used."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hydrocast.archives.plausible import TEMPERATURES
from hydrocast.base.errors import HydrocastError
from hydrocast.data.ahead import Ahead
from hydrocast.data.record import DAY, Record
from hydrocast.data.variables import Positions, columns_of
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.evaluation.references import calendar_day, climatology
from hydrocast.interfaces.model import Task
from hydrocast.operation.status import Doubt
from hydrocast.results.weather_state import without_runs

HOTTER = 5  # °C


def with_late_run(record: Record) -> Record:
    """If no run was out in time, one from the following day stands in: this morning's, say."""
    if not (runs := record.weather_runs) or not len(issue := _last_flow(record)):
        return record
    known = record.time_of_knowing(record.time_at(issue))
    if runs.locate(known, record.time_at(issue + 1)[:, None], record.step)[0].item() >= 0:
        return record
    released = np.where(
        runs.released < known + DAY.asm8, np.minimum(runs.released, known), runs.released
    )
    return replace(record, weather_runs=replace(runs, released=released))


def refuse_fahrenheit(record: Record, past: pd.DataFrame) -> None:
    """Today's run has no weather that came to be held against, so the warmest known serves."""
    if not (runs := record.weather_runs) or len(past) * record.step < 365 * DAY:
        return
    for name in set(runs.variables).intersection(TEMPERATURES):
        mean = pd.Series(runs.values[-1, ..., runs.variables.index(name)].ravel()).mean()
        if mean > (highest := past[columns_of([name], past.columns)].max().max()) + HOTTER:
            raise HydrocastError(
                f"The weather forecast's {name} averages {mean:.0f} °C, and the highest known is "
                f"{highest:.0f}. State its unit, as in dataset.forecast_units.{name}=F."
            )


def doubts_of_runs(record: Record, task: Task) -> list[Doubt]:
    """Name the leads that no weather run covers, if the record has runs."""
    if not record.weather_runs or not len(issue := _last_flow(record)):
        return []
    ahead = Ahead.of(record, issue, task.leads, observed_weather=False)
    assert ahead.ages is not None
    if not len(leads := ahead.leads[ahead.ages[0] < 0]):
        return []
    known = f"{record.time_of_knowing(record.times[issue[0]]):%Y-%m-%d %H:%M}"
    variable = record.weather_runs.variables[0]
    reason = (
        f"The weather forecasts that were out by {known} give no {variable} for lead {leads[0]}."
    )
    return [Doubt("degraded", reason, leads.tolist())]


def with_rows_from_runs(record: Record, past: pd.DataFrame, task: Task) -> Record:
    """For a model that reads the weather ahead from rows: the latest run, or else the normal."""
    assert record.weather_runs
    if not len(issue := _last_flow(record)):
        return record
    steps = task.leads[-1] if task.leads else record.weather_runs.values.shape[1]
    ahead = Ahead.of(record, issue, range(1, steps + 1), observed_weather=False)
    times = pd.DatetimeIndex(record.time_at(issue + ahead.leads), name="time")
    columns = list(record.weather.columns.intersection(past.columns))
    normals = {
        column: climatology(past[column].to_numpy(), pd.DatetimeIndex(past.index))
        for column in columns
    }
    usual = pd.DataFrame(normals).iloc[calendar_day(times)].set_axis(times)
    rows = pd.DataFrame(ahead.select(columns)[0], times, columns).fillna(usual)
    data = rows.combine_first(record.data)[record.data.columns]
    return replace(record, data=data, filled=record.filled.reindex(data.index, fill_value=False))


def ignores_runs(forecaster: Forecaster, raw: Record, issue: int) -> bool:
    """Whether a run is out, and the forecast is the same without it."""
    issues = np.array([issue])
    ages = forecaster.task.ahead(raw, issues).ages
    if ages is None or (ages < 0).all():
        return False
    flows = forecaster.forecast(raw, issues).predicted, without_runs(forecaster, raw, issues)
    return np.array_equal(*flows)


def _last_flow(record: Record) -> Positions:
    return np.flatnonzero(~np.isnan(record.flow))[-1:]
