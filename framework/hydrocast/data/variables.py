"""What the columns of a record are called, and which of them are weather."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
"""An array of numbers in double precision."""
Positions = NDArray[np.intp]
"""An array of row numbers of a record, counted from 0."""

FIRST_COLUMNS = ("flow", "precip", "temp", "tmin", "tmax", "pet", "radiation")
# Only these can be forecast without knowing the river. Any other input is a measurement.
WEATHER = (
    *FIRST_COLUMNS[1:],
    "net_solar_radiation",
    "vapour_pressure",
    "humidity",
    "wind",
    "pressure",
)
UPSTREAM = "upstream_flow"  # with a column `upstream_flow:ID` for each gauge


def variable_of(column: str) -> str:
    """The variable in a column: `precip` for both `precip` and the station column `precip:a`."""
    return column.partition(":")[0]


def columns_of(variables: Iterable[str], columns: Iterable[str]) -> list[str]:
    """Those of the `columns` that hold one of the `variables`, in their own order."""
    wanted = set(variables)
    return [column for column in columns if variable_of(column) in wanted]


def column_order(column: str) -> tuple[int, str]:
    """Columns get one order, as a network's forecasts would otherwise depend on the file's."""
    return (*FIRST_COLUMNS, variable_of(column)).index(variable_of(column)), column
