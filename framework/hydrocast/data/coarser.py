"""A record at a longer step."""

from dataclasses import replace

import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_step
from hydrocast.data.record import DAY, Record
from hydrocast.data.variables import columns_of

LEAST_SHARE = 0.75  # of a step's rows; with fewer it is a gap


def coarser(record: Record, step: pd.Timedelta) -> Record:
    """Means over each new step, but sums of rain and evaporation, and extremes of extremes."""
    if step == record.step:
        return record
    if step < record.step or step % record.step or DAY % step:
        raise HydrocastError(
            f"A record with a step of {format_step(record.step)} cannot have dataset.average_to="
            f"{format_step(step)}. Give a multiple of its step that divides a day."
        )
    # A row is stamped at its end, but a day at its start.
    ends = record.times.ceil(step)
    groups = record.data.mask(record.filled).groupby(ends - DAY if step == DAY else ends)
    data, rows = groups.mean(), step // record.step
    data[columns_of(["precip", "pet"], data.columns)] *= rows
    for variable, extreme in {"tmin": groups.min, "tmax": groups.max}.items():
        if columns := columns_of([variable], data.columns):
            data[columns] = extreme()[columns]
    found = Record.from_frame(record.basin, data.where(groups.count() >= LEAST_SHARE * rows), step)
    note = f"Averaged from steps of {format_step(record.step)} to {format_step(step)}."
    return replace(
        record, data=found.data, filled=found.filled, step=step, notes=(*record.notes, note)
    )
