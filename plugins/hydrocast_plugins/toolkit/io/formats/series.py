"""A series as a file states it, whatever the format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast import Floats, HydrocastError


@dataclass(frozen=True, kw_only=True)
class TimeSeries:
    """One quantity at one station, in the file's unit and on the file's clock.

    Attributes:
        station: The station's id, or None for weather that serves every gauge in the file.
        parameter: What the file calls the quantity.
        values: Numbers by time, with NaN for gaps. Times may repeat or be out of order.
        unit: The unit as the file spells it, or "" if it states none.
        variable: Our name for the quantity, where the format defines it. It is `other` for what
            is known to be none of ours, such as a daily maximum of the flow.
        utc_offset: Hours from UTC to the clock, if it is fixed and stated.
        zone: The clock's zone, such as `Europe/Rome`, if it follows summer time.
        name: The station's name, for people.
        issued: When the run was made, if the file says.
        member: The member of an ensemble, if this is one.
        kind: How the file says that a value relates to its time, such as `instantaneous`.
        notes: How the series was read, for the user.
    """

    path: Path
    station: str | None
    parameter: str
    values: pd.Series[float]
    unit: str = ""
    variable: str = ""
    utc_offset: float | None = None
    zone: str | None = None
    name: str = ""
    latitude: float | None = None
    longitude: float | None = None
    area_km2: float | None = None
    issued: pd.Timestamp | None = None
    member: str | None = None
    kind: str = ""
    notes: tuple[str, ...] = ()

    @property
    def is_forecast(self) -> bool:
        """Whether this is a member of an ensemble, or has values after its run was made."""
        if self.member is not None:
            return True
        return self.issued is not None and self.values.dropna().index.max() > self.issued


def not_a_record(path: Path, sign: str) -> HydrocastError:
    """The error for forecasts that were given as observations. `sign` says how it shows."""
    return HydrocastError(
        f"{path} holds forecasts, not a record: {sign}. Give the observed flow as dataset.path."
    )


def numbers(
    path: Path, texts: Sequence[str], places: Sequence[object], missing: Iterable[str] = ()
) -> Floats:
    """Read values that have either decimal mark, and no mark between thousands.

    Args:
        path: The file, for messages.
        texts: The values as written.
        places: For each, its line number or a word on where it stands, for messages.
        missing: The file's codes for a gap.
    """
    codes = pd.to_numeric(pd.Series(list(missing), dtype="str").str.replace(",", "."), "coerce")
    cells = pd.Series(texts, dtype="str").str.strip().str.replace(",", ".").str.replace("−", "-")
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    is_gap = cells.str.lower().isin(["", "nan", "na", "null", "---", *map(str.lower, missing)])
    for row in np.flatnonzero(np.isnan(values) & ~is_gap.to_numpy())[:1]:
        raise _problem(path, places[row], f"'{texts[row]:.40}' is not a number")
    return np.where(np.isin(values, codes), np.nan, values)


def times(
    path: Path, texts: Sequence[str], places: Sequence[object], spelling: str
) -> pd.DatetimeIndex:
    """Read times with no zone. The arguments are as for `numbers`, with a `strptime` format."""
    read = pd.DatetimeIndex(pd.to_datetime(list(texts), format=spelling, errors="coerce"))
    for row in np.flatnonzero(read.isna())[:1]:
        raise _problem(path, places[row], f"'{texts[row]:.40}' is not a date and time")
    return read.as_unit("us")


def on_one_clock(wall: pd.DatetimeIndex, offsets: Floats) -> tuple[pd.DatetimeIndex, float | None]:
    """Stamps that each have hours from UTC, on standard time. Whole days keep their dates."""
    if not len(wall) or np.isnan(offsets).any():
        return wall, None
    standard = float(offsets.min())
    if (wall - wall.normalize()).nunique() == 1:
        return wall, standard
    return wall - pd.to_timedelta(offsets - standard, unit="h"), standard


def _problem(path: Path, place: object, cause: str) -> HydrocastError:
    where = f"line {place}" if isinstance(place, int) else place
    return HydrocastError(f"{path}, {where}: {cause}. Correct it, or export the file again.")
