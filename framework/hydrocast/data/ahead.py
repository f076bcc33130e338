"""What a forecast may know of the steps after its issue time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hydrocast.data.record import Record
from hydrocast.data.variables import Floats, Positions, columns_of, variable_of
from hydrocast.data.weather_runs import WeatherRuns


@dataclass(frozen=True, eq=False)
class Ahead:
    """The inputs at the steps after each issue time, as they were known then.

    Models get one from `Task.ahead`. It holds the inputs that are known ahead, and the weather
    from one of three sources: the observed weather, the record's `weather_runs`, or nothing.

    Attributes:
        values: Shape (issues, leads, members, columns), in the record's units. It is NaN where
            no weather run covers a step. Past the record's end, its last row repeats.
        issues: The positions along the first axis.
        leads: The steps ahead along the second.
        columns: The record's columns along the last, in the record's order.
        ages: As (issues, leads), how many steps of its weather run lie before each value; -1 where
            none covers it. It is None if the weather does not come from runs.
    """

    values: Floats
    issues: Positions
    leads: Positions
    columns: list[str]
    ages: Positions | None = None

    @classmethod
    def of(
        cls, record: Record, issues: Positions, leads: Sequence[int], observed_weather: bool
    ) -> Self:
        """Look up `leads` steps after each of the `issues`, in the observed weather if allowed."""
        runs = None if observed_weather else record.weather_runs
        forecast = columns_of(runs.variables if runs else (), record.data.columns)
        shown = {*record.shown_ahead(observed_weather), *forecast}
        columns = [column for column in record.data.columns if column in shown]
        valid = issues[:, None] + np.array(leads, np.intp)
        values = record.data[columns].to_numpy()[valid.clip(max=len(record) - 1), None]
        ages = None
        if runs:
            known = record.time_of_knowing(record.time_at(issues))
            run, ages = runs.locate(known, record.time_at(valid), record.step)
            latest = runs.values_at(run, ages)
            values = values.repeat(latest.shape[2], axis=2)
            for column in forecast:
                variable = runs.variables.index(variable_of(column))
                values[..., columns.index(column)] = latest[..., variable]
        return cls(values, issues, np.array(leads, np.intp), columns, ages)

    def select(self, columns: Sequence[str]) -> Floats:
        """The members' mean, as (issues, leads, `columns`). It is NaN for a column not ahead."""
        found = np.full((*self.values.shape[:2], len(columns)), np.nan)
        for place, column in enumerate(columns):
            if column in self.columns:
                found[..., place] = self.values[..., self.columns.index(column)].mean(axis=2)
        return found

    def variable(self, name: str) -> Floats | None:
        """A variable's mean over members and stations, as (issues, leads); None if not ahead."""
        columns = columns_of([name], self.columns)
        return self.select(columns).mean(axis=2) if columns else None


def came_to_pass(runs: WeatherRuns, record: Record) -> Floats:
    """The observed weather at each step of each run, as (runs, steps, variables); NaN if none."""
    observed = np.full((len(record) + 1, len(runs.variables)), np.nan)
    for place, name in enumerate(runs.variables):
        columns = columns_of([name], record.data.columns)
        observed[:-1, place] = record.data[columns].mask(record.filled[columns]).mean(axis=1)
    steps = np.arange(runs.values.shape[1]) * record.step.to_timedelta64()
    valid = runs.first_valid[:, None] + steps
    return observed[record.times.get_indexer(pd.Index(valid.ravel())).reshape(valid.shape)]
