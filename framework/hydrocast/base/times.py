"""Times and steps: reading a span of dates, finding a step, and writing both for people."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BeforeValidator


def format_time(time: pd.Timestamp) -> str:
    """`time` as `2001-06-02 14:30`, or as the date alone if it is midnight."""
    return time.strftime("%Y-%m-%d" if time == time.normalize() else "%Y-%m-%d %H:%M")


def format_step(step: pd.Timedelta) -> str:
    """`step` in the largest unit that divides it, such as `1 day` or `90 minutes`."""
    seconds = int(step.total_seconds())
    units = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
    unit, size = next(item for item in units.items() if seconds % item[1] == 0)
    return f"{seconds // size} {unit}{'s' if seconds != size else ''}"


def commonest_step(times: ArrayLike) -> pd.Timedelta | None:
    """The commonest spacing of some times; of two that are as common, the shorter.

    Args:
        times: Times with no zone, in any order. Repeats count once.

    Returns:
        The step, or None if there are fewer than two distinct times.
    """
    spacings = np.diff(np.sort(np.asarray(times)))
    steps, counts = np.unique(spacings[spacings > np.timedelta64(0, "s")], return_counts=True)
    return pd.Timedelta(steps[counts.argmax()]) if len(steps) else None


def date_span(dates: Sequence[str]) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The first and last instant of a pair of dates. Both dates are included.

    Args:
        dates: Two years, months, days or times, written year first and with no zone.
            `["2009", "2013"]` ends with the last instant of 2013.

    Raises:
        ValueError: If they are written another way, or are out of order.
    """
    try:
        first, last = dates
        times = pd.to_datetime([first, last], format="ISO8601")
        start, end = pd.Period(first).start_time, pd.Period(last).end_time
        if times.tz is None and start <= end:
            return start, end
    except TypeError, ValueError, AttributeError:
        pass
    raise ValueError("Give [first,last], such as [1982,2018] or [1981-10-01,2018-09-30]")


def _checked_dates(value: Any) -> tuple[str, ...]:
    dates = tuple(map(str, value)) if isinstance(value, list | tuple) else ()
    date_span(dates)
    return dates


Dates = Annotated[tuple[str, str], BeforeValidator(_checked_dates)]
"""The type of a setting that holds [first,last] dates, as `date_span` reads them."""


def _checked_delay(value: Any) -> str:
    text = "0h" if value == 0 else str(value).replace("d", "D").replace("Day", "day")
    with suppress(ValueError):
        if text[-1:].isalpha() and pd.Timedelta(text) >= pd.Timedelta(0):
            return text
    raise ValueError("Give a length of time with its unit, such as 6h or 90min")


Delay = Annotated[str, BeforeValidator(_checked_delay)]
"""The type of a setting that holds a length of time, as `pandas.Timedelta` reads it."""
