"""A basin with no flow at all is ungauged if others beside it have flow, and else a mistake."""

from collections.abc import Callable, Collection
from contextlib import suppress

from hydrocast import HydrocastError
from hydrocast_plugins.datasets.table.columns import Column
from hydrocast_plugins.datasets.table.rows import TableRows


def gauged_column(basins: Collection[Callable[[], TableRows]]) -> Column | None:
    """The flow column of the first of several basins that has flow."""
    for load in basins if len(basins) > 1 else ():
        with suppress(HydrocastError, OSError):  # that basin fails when its own turn comes
            if (rows := load()).has_flow:
                return rows.flow_column
    return None
