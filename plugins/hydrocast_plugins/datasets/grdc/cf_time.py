"""Time axes of NetCDF files."""

from datetime import datetime
from typing import Any

import netCDF4
import numpy as np


def decode_times(counts: Any, units: str) -> list[datetime]:
    """The times for counts in units such as `hours since 1979-01-01`."""
    times = netCDF4.num2date(
        np.atleast_1d(counts),
        units,
        only_use_cftime_datetimes=False,
        only_use_python_datetimes=True,
    )
    return np.asarray(times).tolist()
