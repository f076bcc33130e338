"""Score what HEC-HMS computed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydrocast import Fit, Floats, HydrocastError, Model, Positions, Record, State, Task, Training
from hydrocast_plugins.models.hec_hms.coverage import remarks
from hydrocast_plugins.models.hec_hms.hydrograph import RunHydrograph
from hydrocast_plugins.models.hec_hms.options import HmsOptions
from hydrocast_plugins.models.hec_hms.results import read


@dataclass(frozen=True, kw_only=True)
class HecHms(HmsOptions, Model):
    """The results of a HEC-HMS run, from its DSS file or an exported table."""

    needs_training = False

    def check(self, task: Task) -> None:
        if self.element is None:
            read(self)  # fails with a list of the elements, unless the file has only one
        if not task.future_weather:
            raise HydrocastError(
                "A HEC-HMS run has seen the observed rain, so it is no forecast. "
                "Use protocol=free_run, or protocol.future_weather=true."
            )

    def fit(self, record: Record, training: Training) -> Fit:
        if record.flow_unit is None:
            raise HydrocastError(
                f"The observed flow of {record.basin} states no unit, so it cannot be compared "
                "with the run. Give it, as in dataset.units.flow=m3/s or dataset.units.flow=cfs."
            )
        hydrograph, source = read(self)
        test = training.test_span
        notes = remarks(self.path, hydrograph, record, test, self.calibration) if test else []
        return Fit(vars(hydrograph), notes=(source, *notes))

    def forecast(self, state: State, record: Record, issues: Positions, task: Task) -> Floats:
        steps = int(issues.max()) + task.leads[-1] + 1
        times = pd.date_range(record.times[0], periods=steps, freq=record.step)
        return RunHydrograph(**state).like(record, times)[issues[:, None] + np.array(task.leads)]

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Floats:
        return RunHydrograph(**state).like(record, record.times[start:])


PLUGINS = {"hec_hms": HecHms}
