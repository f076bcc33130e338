"""The clocks that files name, and the steps that their readings keep to."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from hydrocast.sheets import HOURS_FROM_UTC


def fixed_offset(name: str) -> float | None:
    """Hours from UTC to a clock such as `UTC+1`, `GMT-06:00` or `MEZ`; None for any other name."""
    text = name.strip().upper()
    if match := re.fullmatch(r"(?:UTC|GMT)? ?([-+]?)(\d\d?)(?::?([0-5]\d))?", text):
        return (-1 if match[1] == "-" else 1) * (int(match[2]) + int(match[3] or 0) / 60)
    return HOURS_FROM_UTC.get(text)


def is_zone(name: str) -> bool:
    """Whether `name` is in the time zone database, as `Europe/Rome` is."""
    return "/" in name and name in available_timezones()


def standard_offset(name: str, year: int) -> float | None:
    """Hours from UTC to a fixed clock, or to a zone's standard time; None for an unknown name."""
    if not is_zone(name):
        return fixed_offset(name)
    seasons = (datetime(year, month, 15, tzinfo=ZoneInfo(name)).utcoffset() for month in (1, 7))
    return min(offset.total_seconds() for offset in seasons if offset is not None) / 3600


def between_steps(times: ArrayLike, step: pd.Timedelta) -> NDArray[np.bool_]:
    """True for the times that are off the steps which most of them keep to."""
    phases = np.asarray(times, "datetime64[s]").astype(np.int64) % int(step.total_seconds())
    distinct, counts = np.unique(phases, return_counts=True)
    return phases != distinct[counts.argmax()] if len(phases) else np.zeros(0, bool)
