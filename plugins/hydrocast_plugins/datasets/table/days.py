"""The day that each row of a daily table belongs to."""

from pathlib import Path

import pandas as pd

from hydrocast.sheets import LineError, first_line

HOUR = pd.Timedelta(hours=1)


def local_days(path: Path, stamps: pd.DataFrame, zone: str | None) -> pd.Series[pd.Timestamp]:
    """The date written, unless the stamp is the start of a local day, given in UTC."""
    day, offsets = stamps["day"], stamps["offset"]
    hours = stamps["clock"].dt.total_seconds() / 3600
    is_midnight = hours % 24 == 0  # in any zone; a row stamped 24:00 stays in its day
    if is_midnight.all():
        return day
    if zone and offsets.notna().all():
        utc = day + stamps["clock"] - pd.to_timedelta(offsets, unit="h")
        local = utc.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)
        return day.where(is_midnight, local.dt.normalize())
    clocks = sorted(hours.unique())
    # A stamp that moves by an hour, and only with the seasons, follows another zone's summer time.
    is_seasonal = (
        len(clocks) == 2
        and clocks[1] - clocks[0] in (1, 23)
        and (hours.loc[day.sort_values().index].diff() != 0).sum() <= 2 * day.dt.year.nunique() + 1
    )
    is_utc = bool((offsets == 0).all())
    if len(clocks) > 2 or any(clock % 0.25 for clock in clocks) or not (is_utc or is_seasonal):
        return day
    # Late in the evening, it is midnight in Europe or Africa. Earlier, it may be a reading.
    is_open = hours.between(11 if is_seasonal else 12.25, 21, inclusive="left")
    if is_utc and not zone and (line := first_line(is_open)):
        cause = "this time in UTC may be the gauge's midnight, which starts the next day."
        remedy = "Set dataset.timezone to the gauge's zone, or to UTC to keep the dates written."
        raise LineError(path, line, f"{cause} {remedy}")
    return day.mask(hours.between(21, 24, inclusive="left"), day + 24 * HOUR)
