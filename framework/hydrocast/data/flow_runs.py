"""Another system's forecasts of a basin's flow, on the record's clock and steps."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrocast.data.variables import Floats, Positions
from hydrocast.data.weather_runs import Times


@dataclass(frozen=True, eq=False)
class FlowRuns:
    """Forecasts in the record's unit of flow. A run is judged only on the steps that they cover.

    Attributes:
        issued: In rising order, the stamp of the latest flow that each run could have known.
        leads: The steps ahead that any run has, in rising order.
        values: Shape (runs, leads, members). All members are NaN where a run lacks a lead.
        levels: If the last axis holds quantiles in place of members, their levels, with 0.5.
    """

    issued: Times
    leads: Positions
    values: Floats
    levels: tuple[float, ...] = ()

    def issued_by(self, time: pd.Timestamp) -> Self:
        """The runs that could be made once the row stamped `time` had come in."""
        count = self.issued.searchsorted(time.to_datetime64(), "right")
        return replace(self, issued=self.issued[:count], values=self.values[:count])

    def at(self, issued: Times, leads: tuple[int, ...]) -> Floats:
        """The values as (issues, leads, members), with NaN where no run has them."""
        runs, places, is_there = self._locate(issued, leads)
        if not is_there.any():
            return np.full((*is_there.shape, self.values.shape[2]), np.nan)
        values = self.values[runs[:, None], places]
        values[~is_there] = np.nan
        return values

    def covers(self, issued: Times, leads: tuple[int, ...]) -> NDArray[np.bool_]:
        """Whether there is a forecast, as (issues, leads)."""
        return ~np.isnan(replace(self, values=self.values[..., :1]).at(issued, leads)[..., 0])

    def median_at(self, issued: Times, leads: tuple[int, ...]) -> Floats:
        """One value for each forecast, as (issues, leads)."""
        values = self.at(issued, leads)
        return values[..., self.levels.index(0.5)] if self.levels else np.median(values, axis=2)

    def _locate(
        self, issued: Times, leads: tuple[int, ...]
    ) -> tuple[Positions, Positions, NDArray[np.bool_]]:
        runs = pd.Index(self.issued).get_indexer(pd.Index(issued))
        places = pd.Index(self.leads).get_indexer(pd.Index(leads))
        return runs, places, (runs >= 0)[:, None] & (places >= 0)
