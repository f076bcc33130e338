"""Learn how an archive's forecasts differ from the weather that came, and correct them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrocast.archives.blocks import AMOUNTS
from hydrocast.data.ahead import came_to_pass
from hydrocast.data.record import DAY, Record
from hydrocast.data.variables import Floats, Positions
from hydrocast.data.weather_runs import Times, WeatherRuns
from hydrocast.evaluation.references import calendar_day, climatology

AS_IT_IS = np.array([1.0, 0, 0])
DOUBT = 5  # in days of forecasts; it draws the correction of a small archive towards none
QUARTER, DRIFT_TIME = np.timedelta64(91, "D"), np.timedelta64(365, "D")
DRIFT_DOUBT = 100  # in runs
LEAST_WEIGHT = 0.02  # so that members keep their order


@dataclass(frozen=True)
class WeatherBias:
    """For each day of a run, a regression of the weather on its forecast and the season's normal.

    It removes a bias, and draws the far days of a run towards the normal as their skill fades.

    Attributes:
        variables: The names of the variables that the model is fitted on.
        normals: Shape (366, variables).
        weights: Shape (days, variables, 3): of the forecast, the normal and a constant.
        times: A time in each quarter of the archive's known part.
        drift: Shape (times, days): what puts the rain of the runs near each time on one scale.
            A weather model changes over the years, and later runs are taken to be like the last.
    """

    variables: NDArray[Any]
    normals: Floats
    weights: Floats
    times: Times
    drift: Floats

    @classmethod
    def of(cls, runs: WeatherRuns, known: Record) -> Self:
        """From the runs whose weather lies in the `known` part of a record."""
        series = (known.variable(name) for name in runs.variables)
        normals = [
            climatology(np.zeros(len(known)) if s is None else s, known.times) for s in series
        ]
        usual = np.nan_to_num(normals).T
        came, forecast = came_to_pass(runs, known), runs.values.mean(axis=2)
        normal, days = usual[_calendar(runs, known.step)], run_days(runs, known.step)
        times, drift = runs.released[:1], np.ones((1, days[-1] + 1))
        if "precip" in runs.variables and np.isfinite(came).any():
            rain = runs.variables.index("precip")
            times, drift = _drift(runs.released, days, came[..., rain], forecast[..., rain])
            forecast[..., rain] *= _at(runs.released, times, drift)[:, days]
        weights = np.empty((days[-1] + 1, len(runs.variables), 3))
        for day, place in np.ndindex(*weights.shape[:2]):
            values = (v[:, days == day, place].ravel() for v in (came, forecast, normal))
            is_amount = runs.variables[place] in AMOUNTS
            weights[day, place] = _regression(np.stack(list(values)), is_amount, DAY / known.step)
        return cls(np.array(runs.variables), usual, weights, times, drift)

    def __call__(self, record: Record) -> Record:
        """The record with corrected runs of just these variables. What it lacks is NaN."""
        never, variables = record.time_at(np.zeros(0, np.intp)), tuple(map(str, self.variables))
        runs = record.weather_runs or WeatherRuns(never, never, np.zeros((0, 1, 1, 0)), ())
        normal = self.normals[_calendar(runs, record.step)]
        days = run_days(runs, record.step).clip(max=len(self.weights) - 1)
        weights = self.weights[days]
        values = np.full((*runs.values.shape[:3], len(variables)), np.nan)
        for place, name in enumerate(variables):
            if name in runs.variables:
                of_forecast, of_normal, constant = weights[:, place].T
                rest = of_normal * normal[..., place] + constant
                forecast = runs.values[..., runs.variables.index(name)]
                if name == "precip":
                    of_forecast = of_forecast * _at(runs.released, self.times, self.drift)[:, days]
                values[..., place] = of_forecast[..., None] * forecast + rest[..., None]
        return replace(record, weather_runs=replace(runs, values=values, variables=variables))


def run_days(runs: WeatherRuns, step: pd.Timedelta) -> Positions:
    """The day of a run, from 0, in which each of its steps lies."""
    return np.arange(runs.values.shape[1]) * step.to_timedelta64() // DAY.to_timedelta64()


def _drift(
    released: Times, days: Positions, came: Floats, forecast: Floats
) -> tuple[Times, Floats]:
    """The ratio of observed to forecast rain near each quarter, as a share of that in all."""
    is_pair = np.isfinite(came + forecast)
    known = released[np.isfinite(came).any(axis=1)]
    times = np.arange(known[-1], known[0] - QUARTER, -QUARTER)[::-1]
    nearness = np.exp(-np.abs(times[:, None] - released) / DRIFT_TIME)
    firsts = np.unique(days, return_index=True)[1]
    shares = []
    for rain in (came, forecast):
        by_day = np.add.reduceat(np.where(is_pair, rain, 0), firsts, axis=1)
        usual = by_day.sum(axis=0) / len(known) + 1e-9
        shares.append(nearness @ by_day / usual + DRIFT_DOUBT)
    return times, shares[0] / shares[1]


def _at(released: Times, times: Times, drift: Floats) -> Floats:
    return drift[times.searchsorted(released).clip(max=len(times) - 1)]


def _calendar(runs: WeatherRuns, step: pd.Timedelta) -> Positions:
    valid = runs.first_valid[:, None] + np.arange(runs.values.shape[1]) * step.to_timedelta64()
    return calendar_day(pd.DatetimeIndex(valid.ravel())).reshape(valid.shape)


def _regression(cases: Floats, is_amount: bool, steps_a_day: float) -> Floats:
    """`cases` holds the weather that came, its forecast and its normal. Rain gets no constant."""
    came, forecast, normal = cases[:, np.isfinite(cases).all(axis=0)]
    if not forecast.any():
        return AS_IT_IS
    terms = np.column_stack([forecast, normal, np.full(len(came), float(not is_amount))])
    sizes = (terms**2).mean(axis=0) if is_amount else terms.var(axis=0)
    doubt = DOUBT * steps_a_day * np.diag(np.where(sizes > 1e-9, sizes, 1))
    weights = AS_IT_IS + np.linalg.solve(terms.T @ terms + doubt, terms.T @ (came - forecast))
    return weights.clip(min=[LEAST_WEIGHT, 0, 0]) if is_amount else weights
