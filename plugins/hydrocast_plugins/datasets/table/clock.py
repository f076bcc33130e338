"""Put one basin's rows on one regular clock, or name the row that prevents it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast import HydrocastError, commonest_step, format_step, format_time
from hydrocast.sheets import NOT_MONTHLY, LineError, first_line
from hydrocast_plugins.datasets.table.days import HOUR, local_days

DAY = 24 * HOUR
YEAR = 366 * DAY


@dataclass(frozen=True)
class Timed:
    values: pd.DataFrame  # by time
    step: pd.Timedelta
    offset: float | None  # the clock's hours from UTC, if known
    notes: list[str]


def on_clock(path: Path, stamps: pd.DataFrame, values: pd.DataFrame, zone: str | None) -> Timed:
    """Index `values` by the times in `stamps`. Both frames come indexed by line number."""
    times = stamps["day"] + stamps["clock"]
    step, offset, notes = _step(path, times), None, []
    if step == DAY:
        days = local_days(path, stamps, zone)
        times = days if days.nunique() == times.nunique() else times
        offset = _standard_offset(zone, times.iloc[0].year) if zone else None
    elif zone or stamps["offset"].notna().all():
        times, offset = _in_standard_time(path, times, stamps["offset"], zone)
    if offset is not None:
        notes.append(f"Times are put on one clock, UTC{offset:+g}.")
    if not (np.diff(times.to_numpy()) > np.timedelta64(0, "s")).all():
        times = times.sort_values(kind="stable")
        values = values.loc[times.index]
        if times.duplicated().any():
            times, values = _merge_repeats(path, times, values, step)
            notes.append("Rows that repeat another are read once.")
    spacings = np.diff(times.to_numpy())
    rows = np.flatnonzero(spacings != step.to_timedelta64())
    jumps = pd.to_timedelta(pd.Series(spacings[rows], rows + 1))  # by the row after each
    _refuse_stray_year(path, times, jumps)
    _refuse_other_step(path, times, jumps, step, values)
    return Timed(values.set_axis(pd.DatetimeIndex(times, copy=False)), step, offset, notes)


def _in_standard_time(
    path: Path, wall: pd.Series[pd.Timestamp], offsets: pd.Series[float], zone: str | None
) -> tuple[pd.Series[pd.Timestamp], float]:
    """The times on the earlier of a zone's two clocks, and that clock's offset."""
    if not zone and offsets.min() == offsets.max():
        return wall, float(offsets.iloc[0])
    if zone and offsets.hasnans:
        utc = _from_local(path, wall, zone)
    else:
        utc = wall - pd.to_timedelta(offsets, unit="h")
        if zone:
            wall = utc.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)
    standard = (wall - utc).min()
    return utc + standard, standard / HOUR


def _standard_offset(zone: str, year: int) -> float:
    """Hours from UTC to a zone's clock in January or July, whichever is not summer time."""
    days = pd.DatetimeIndex([f"{year}-01-15", f"{year}-07-15"])
    return float((days - days.tz_localize(zone).tz_convert(None)).min() / HOUR)


def _from_local(path: Path, wall: pd.Series[pd.Timestamp], zone: str) -> pd.Series[pd.Timestamp]:
    # Of the two rows in the hour that autumn repeats, the earlier is in summer time.
    is_summer = ~wall.duplicated(keep="first" if wall.iloc[0] < wall.iloc[-1] else "last")
    local = wall.dt.tz_localize(zone, ambiguous=is_summer.to_numpy(), nonexistent="NaT")
    if line := first_line(local.isna()):
        cause = "so these times do not follow its summer time. Leave out dataset.timezone."
        raise LineError(path, line, f"{zone} skips {format_time(wall[line])}, {cause}")
    return local.dt.tz_convert(None)


def _step(path: Path, times: pd.Series[pd.Timestamp]) -> pd.Timedelta:
    spacings = np.diff(times.to_numpy())
    # If most rows keep to the first spacing, there is no need to sort them all.
    is_usual = len(spacings) and spacings[0] and (spacings == spacings[0]).mean() > 0.9
    if (step := commonest_step(times.iloc[:2] if is_usual else times)) is None:
        raise LineError(path, times.index[0], "this is the only time; a record needs at least 2.")
    if abs(step - DAY) < DAY / 8:  # a gauge read by hand, at about the same time each day
        return DAY
    if step > DAY:
        raise HydrocastError(f"{path} has rows {format_step(step)} apart. {NOT_MONTHLY}")
    return step


def _refuse_stray_year(
    path: Path, times: pd.Series[pd.Timestamp], jumps: pd.Series[pd.Timedelta]
) -> None:
    for after in jumps.index[jumps > 2 * YEAR]:
        if min(after, len(times) - after) <= 3 or jumps[after] > 100 * YEAR:
            stray = after - 1 if after < len(times) - after else after
            years = jumps[after].days / 365.25
            cause = f"{times.iloc[stray].date()} is {years:.0f} years from the rest of the record."
            raise LineError(
                path, times.index[stray], f"{cause} Correct the year, or delete the row."
            )


def _merge_repeats(
    path: Path, times: pd.Series[pd.Timestamp], values: pd.DataFrame, step: pd.Timedelta
) -> tuple[pd.Series[pd.Timestamp], pd.DataFrame]:
    """One row for each time. A gap in one row yields to a value in another."""
    merged = values.groupby(times).transform("first")
    if line := first_line((values.notna() & (values != merged)).any(axis=1)):
        first = first_line(times == times[line])
        remedy = "Keep one row, or name a column of basin ids with dataset.columns.basin."
        if step < DAY:
            remedy = "Keep one row, or if the clocks went back then, set dataset.timezone."
        cause = f"{format_time(times[line])} is on {{other}} too, with other values."
        raise LineError(path, line, f"{cause} {remedy}", other=first)
    is_first = ~times.duplicated()
    return times[is_first], merged[is_first]


def _refuse_other_step(
    path: Path,
    times: pd.Series[pd.Timestamp],
    jumps: pd.Series[pd.Timedelta],
    step: pd.Timedelta,
    values: pd.DataFrame,
) -> None:
    stray = pd.Series(False, times.index)
    if (jumps.to_numpy() % step.to_timedelta64()).any():
        phase = (times - times.iloc[0]).dt.total_seconds() % step.total_seconds()
        stray = phase != phase.mode().iloc[0]
    # Rain that is summed over a longer step would pass for that of one short step.
    if values.columns.str.match("(precip|pet)(:|$)").any():
        is_same = (jumps == jumps.shift()) & (jumps.index.to_series().diff() == 1)
        stray.iloc[jumps.index[is_same.rolling(20).sum() == 20]] = True
    if line := first_line(stray):
        cause = f"{format_time(times[line])} does not keep to the step of {format_step(step)}."
        raise LineError(path, line, f"{cause} Correct the time, or resample the table to one step.")
