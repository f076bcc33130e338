"""Score what HEC-HMS computed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field

from hydrocast import (
    Fit,
    Floats,
    HydrocastError,
    Model,
    Positions,
    Record,
    State,
    Task,
    Training,
)
from hydrocast_plugins.models.hec_hms.coverage import remarks, span_of
from hydrocast_plugins.models.hec_hms.hydrograph import Hydrograph


def _dates(dates: tuple[str, str]) -> tuple[str, str]:
    try:
        first, last = span_of(dates)
        if first <= last:
            return dates
    except ValueError:
        pass
    raise ValueError("Give [first,last] such as [2010-10-01,2012-09-30]")


@dataclass(frozen=True, kw_only=True)
class HecHms(Model):
    """The results of a HEC-HMS run, from its DSS file or an exported table."""

    needs_training = False

    path: Path
    """The run's DSS file, of version 6 or 7, or a CSV or Excel table from HMS or DSSVue."""
    element: str | None = None
    """The basin element at the gauge, or a table's column. Leave it out to list them."""
    run: str | None = None
    """The run's name, which is the F part in DSS, if the file holds several."""
    quantity: str = "FLOW"
    """The C part in DSS. `FLOW` is an element's outflow."""
    unit: str | None = None
    """The unit of the flow, such as `cfs` or `m3/s`, in place of the file's."""
    shift_hours: Annotated[float, Field(ge=-48, le=48)] = 0
    """Hours to add to the run's times to put them on the gauge's clock."""
    calibration: Annotated[tuple[str, str], AfterValidator(_dates)] | None = None
    """The [first,last] dates of the run's calibration. An overlap with the test is marked."""
    sheet: str | None = None
    """The sheet to read, if a workbook has several with data."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year, where a table's dates leave it open."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where a table's numbers leave it open."""

    def check(self, task: Task) -> None:
        if self.element is None:
            self._read()  # lists the elements, unless the table is of one
        if not task.future_weather:
            raise HydrocastError(
                "A HEC-HMS run has seen the observed rain, so it is no forecast. "
                "Use protocol=free_run, or protocol.future_weather=true."
            )

    def fit(self, record: Record, training: Training) -> Fit:
        hydrograph, source = self._read()
        test = training.test_span
        notes = remarks(self.path, hydrograph, record, test, self.calibration) if test else []
        return Fit(vars(hydrograph), notes=(source, *notes))

    def forecast(self, state: State, record: Record, issues: Positions, task: Task) -> Floats:
        steps = issues.max() + task.leads[-1] + 1
        times = pd.date_range(record.times[0], periods=steps, freq=record.step)
        return Hydrograph(**state).at(times, record.step)[issues[:, None] + np.array(task.leads)]

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Floats:
        return Hydrograph(**state).at(record.times[start:], record.step)

    def _read(self) -> tuple[Hydrograph, str]:
        from hydrocast_plugins.models.hec_hms.results import read

        return read(self)


PLUGINS = {"hec_hms": HecHms}
