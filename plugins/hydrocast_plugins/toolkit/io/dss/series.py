"""A series as DSS holds it, whichever version it came from."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from hydrocast import Floats, HydrocastError, commonest_step, format_time
from hydrocast_plugins.toolkit.io.clocks import between_steps
from hydrocast_plugins.toolkit.io.dss.names import Name
from hydrocast_plugins.toolkit.io.units import parse_unit

MAX_VALUES = 20_000_000  # 38 years of minutes
INTERVAL = re.compile(r"([1-9]\d?)(SEC|MIN|HOUR|DAY|WEEK)(?:OND|UTE)?", re.IGNORECASE)
SECONDS = {"SEC": 1, "MIN": 60, "HOUR": 3600, "DAY": 86400, "WEEK": 604800}


@dataclass(frozen=True)
class DssSeries:
    """Values on a regular clock, from the first that is known to the last. Gaps are NaN.

    Attributes:
        unit: The values' unit, as the file spells it.
        type: `INST-VAL` and `INST-CUM` stamp an instant; `PER-AVER` and `PER-CUM`, a period's end.
        utc_offset: Hours from UTC to the clock of the stamps, if the file says.
        left_out: How many readings of an irregular series fell between the steps.
    """

    values: pd.Series[float]
    step: pd.Timedelta
    unit: str
    type: str
    utc_offset: float | None = None
    left_out: int = 0

    @classmethod
    def from_stamps(
        cls, path: Path, times: np.ndarray, values: Floats, step: pd.Timedelta, unit: str, type: str
    ) -> Self:
        """Drop the codes for missing values, and put the rest in order on one clock."""
        known = (np.abs(values) < 1e38) & (values != -901) & (values != -902)
        if not known.any():
            raise HydrocastError(f"{path}: the series is empty or damaged. Compute the run again.")
        times, values = times[known].astype("datetime64[us]"), values[known]
        first, last = pd.Timestamp(times.min()), pd.Timestamp(times.max())
        positions, remainders = np.divmod(times - times.min(), step.as_unit("us").to_numpy())
        if positions.max() >= MAX_VALUES:
            raise HydrocastError(
                f"{path}: the series spans {positions.max() + 1:,} steps, from {first} to {last}; "
                f"the limit is {MAX_VALUES:,}. Check those dates."
            )
        if (stray := remainders.astype(bool) | (np.bincount(positions)[positions] > 1)).any():
            raise HydrocastError(
                f"{path}: {format_time(pd.Timestamp(times[stray][0]))} comes twice or falls "
                "between steps. Give a series with one regular step."
            )
        regular = pd.Series(values, times).reindex(pd.date_range(first, last, freq=step, unit="us"))
        return cls(regular, step, unit.strip(), type.strip().upper())

    @classmethod
    def from_irregular(
        cls, path: Path, times: np.ndarray, values: Floats, unit: str, type: str
    ) -> Self:
        """Put readings on their commonest step. Instants between the steps are left out."""
        step = commonest_step(times) or pd.Timedelta(hours=1)
        between = between_steps(times, step)
        # Without one of its periods, the next mean would pass for that of a whole step.
        if between.any() and (between.mean() > 0.5 or type.strip().upper().startswith("PER")):
            raise HydrocastError(
                f"{path}: the series keeps to no one step. Make it regular in HEC-DSSVue."
            )
        series = cls.from_stamps(path, times[~between], values[~between], step, unit, type)
        return replace(series, left_out=int(between.sum()))

    @property
    def is_mean(self) -> bool:
        """Whether a value is that of the period that its stamp ends, and not of an instant."""
        return self.type.startswith("PER")

    def in_m3s(self, given_unit: str | None, source: str, group: str) -> Floats:
        """The values as flow in m³/s.

        Args:
            given_unit: The user's unit, in place of the file's.
            source: The file and series, for messages.
            group: The prefix of the setting `unit`, for messages.
        """
        stated = given_unit or self.unit
        unit = parse_unit("flow", stated)
        if not unit or unit.amount != "m3":
            cause = f"is in '{stated}', which is no unit of flow" if stated else "states no unit"
            raise HydrocastError(
                f"{source} {cause}. Choose another series, or set {group}.unit to m3/s or cfs."
            )
        return unit.convert(np.asarray(self.values, np.float64), self.step, per_second=True)


def step_of(path: Path, name: Name) -> pd.Timedelta:
    """The step in a name's E part. Months and years are refused, as their length varies."""
    if not (match := INTERVAL.fullmatch(name.interval)):
        raise HydrocastError(
            f"{path}: {name} has no fixed time step. Give a series in minutes, hours or days."
        )
    return pd.Timedelta(seconds=int(match[1]) * SECONDS[match[2].upper()])


def damaged(path: Path, sign: str) -> HydrocastError:
    """The error for a broken file. `sign` says how it shows."""
    return HydrocastError(f"{path} is damaged: {sign}. Copy it afresh or compute the run again.")
