"""Rain and evaporation that are not given as an amount for each step."""

from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast import Floats, HydrocastError, commonest_step, format_step
from hydrocast_plugins.datasets.table.clock import DAY, Timed
from hydrocast_plugins.toolkit.io.column_names import Column
from hydrocast_plugins.toolkit.io.units import parse_unit

HIGHEST_PET_MM = 25
WETTEST_MM_A_DAY = 12  # as a long mean; few basins have more


def per_step(path: Path, column: Column, timed: Timed, is_cumulative: bool | None) -> Floats:
    """A column's amount in each step, in the file's unit.

    Args:
        path: The file, for messages.
        column: A column of rain or evaporation.
        timed: The table on its clock.
        is_cumulative: Whether the column is a running total, or None if the user has not said.
    """
    values, times = timed.values[column.name].to_numpy(), timed.values.index.to_numpy()
    where, variable = f"{path}: column '{column.header}'", column.variable
    is_given = ~np.isnan(values)
    given = values if is_given.all() else values[is_given]
    if 2 < len(given) < 0.6 * len(values):
        spacing = commonest_step(times[is_given])
        if spacing and (np.diff(times[is_given]) >= spacing).mean() > 0.9 and spacing > timed.step:
            raise HydrocastError(
                f"{where} has a value every {format_step(spacing)}, but the step is "
                f"{format_step(timed.step)}. Resample the table to one step, or set "
                f"'dataset.columns.{variable}=[]'."
            )
    if is_cumulative:
        return _increments(values, times, timed.step)
    if is_cumulative is None and _only_rises(given, variable):
        raise HydrocastError(
            f"{where} seems to be a running total. Set dataset.cumulative.{variable}=true to take "
            "its increments, or false to read it as it is."
        )
    unit = parse_unit(variable, column.unit or "mm")
    if unit and not unit.seconds and timed.step < DAY and len(given):
        is_too_wet = given.mean() * unit.factor * (DAY / timed.step) > WETTEST_MM_A_DAY
        if is_too_wet and _changes_daily(given, times[is_given]):
            raise HydrocastError(
                f"{where} repeats one value all day. If that is the day's total, set "
                f"dataset.units.{variable}=mm/day; if not, give its rate, such as mm/h."
            )
    return values


def _only_rises(values: Floats, variable: str) -> bool:
    """Rain falls off as often as it picks up. Its total rises, and holds while it is dry."""
    before, after = values[:-1], values[1:]
    rises, falls = np.count_nonzero(after > before), np.count_nonzero(after < before)
    if rises < 8 or falls >= rises / 2.5:
        return False
    if variable == "pet":  # it rises all spring, but never so high
        return bool(values.max() > HIGHEST_PET_MM)
    return bool(((after == before) & (after > 0)).any())


def _increments(totals: Floats, times: np.ndarray, step: pd.Timedelta) -> Floats:
    before, after = totals[:-1], totals[1:]
    # A small drop is a gauge's noise; a large one starts the total anew.
    amounts = np.where(after < before / 2, after, np.maximum(after - before, 0))
    return np.r_[np.nan, np.where(np.diff(times) == step, amounts, np.nan)]


def _changes_daily(values: Floats, times: np.ndarray) -> bool:
    changes = times[1:][values[1:] != values[:-1]]
    return len(changes) > 2 and not (np.diff(changes) % DAY.to_timedelta64()).any()
