"""An archive of weather forecasts for one basin, with the time at which each run came out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrocast.data.variables import Floats, Positions

Times = NDArray[np.datetime64]


@dataclass(frozen=True, eq=False)
class WeatherRuns:
    """Weather forecasts on the clock and step of a record, and in its units.

    Attributes:
        released: When each run came out, in rising order.
        first_valid: The record's stamp for the first step of each run.
        values: Shape (runs, steps, members, variables). NaN pads a shorter run.
        variables: The names along the last axis, such as `precip`.
    """

    released: Times
    first_valid: Times
    values: Floats
    variables: tuple[str, ...]

    def released_by(self, time: pd.Timestamp) -> Self:
        """The runs that had come out by `time`."""
        return self._part(slice(self.released.searchsorted(time.to_datetime64(), "right")))

    def reaching(self, time: pd.Timestamp, step: pd.Timedelta) -> Self:
        """The runs, without those that end before `time` on a record of this `step`."""
        earliest = (time - self.values.shape[1] * step).to_datetime64()
        return self._part(
            slice(np.maximum.accumulate(self.first_valid).searchsorted(earliest), None)
        )

    def outside(self, first: np.datetime64, last: np.datetime64, step: pd.Timedelta) -> Self:
        """The runs that cover no stamp from `first` to `last`, on a record of this `step`."""
        ends = self.first_valid + (self.values.shape[1] - 1) * step.to_timedelta64()
        return self._part(np.flatnonzero((ends < first) | (self.first_valid > last)))

    def _part(self, runs: slice | Positions) -> Self:
        times = {"released": self.released[runs], "first_valid": self.first_valid[runs]}
        return type(self)(**times, values=self.values[runs], variables=self.variables)

    def latest(self, known: Times, valid: Times, step: pd.Timedelta) -> Floats:
        """What the latest run at each time of knowing said or, where it is silent, an older one.

        Args:
            known: The time of knowing of each issue.
            valid: The stamps to look up, with shape (issues, leads).
            step: The record's step.

        Returns:
            Shape (issues, leads, members, variables); NaN where no run covers a stamp.
        """
        return self.values_at(*self.locate(known, valid, step))

    def locate(self, known: Times, valid: Times, step: pd.Timedelta) -> tuple[Positions, Positions]:
        """The run and the step of it that `latest` takes for each stamp, or -1 for both."""
        runs, steps = np.full((2, valid.size), -1, np.intp)
        waiting = np.arange(valid.size)
        tried = np.repeat(self.released.searchsorted(known, "right") - 1, valid.shape[1])
        while len(waiting := waiting[tried[waiting] >= 0]):
            at = (valid.flat[waiting] - self.first_valid[tried[waiting]]) // step.to_timedelta64()
            in_reach = at < self.values.shape[1]  # an older run ends sooner still
            waiting, at = waiting[in_reach], at[in_reach]
            is_given = (at >= 0) & ~np.isnan(self.values[tried[waiting], at.clip(min=0), 0, 0])
            found = waiting[is_given]
            runs[found], steps[found] = tried[found], at[is_given]
            waiting = waiting[~is_given]
            tried[waiting] -= 1
        return runs.reshape(valid.shape), steps.reshape(valid.shape)

    def values_at(self, runs: Positions, steps: Positions) -> Floats:
        """The members' values at the `runs` and `steps` that `locate` gave."""
        found = np.full((*runs.shape, *self.values.shape[2:]), np.nan)
        found[runs >= 0] = self.values[runs[runs >= 0], steps[runs >= 0]]
        return found
