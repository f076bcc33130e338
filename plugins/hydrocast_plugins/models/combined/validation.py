"""The validation period, on which the members are tried as the protocol will try them."""

import numpy as np
import pandas as pd

from hydrocast import Floats, HydrocastError, Record, State, Training
from hydrocast_plugins.models.combined.members import Member

MOST_ISSUES = 3000
YEAR = pd.Timedelta(days=365)


class Validation:
    def __init__(self, record: Record, training: Training) -> None:
        self.record, self.task = record, training.task
        self.leads = np.array(self.task.leads or (0,))
        self.steps = np.arange(len(record))[training.validation]
        issues = self.steps[: max(len(self.steps) - self.leads[-1], 0)]
        issues = issues[np.isfinite(record.observed[issues])]
        self.years = len(issues) * (record.step / YEAR)
        self.issues = issues[:: 1 + len(issues) // MOST_ISSUES]
        self.observed = record.observed[self.issues[:, None] + self.leads]

    def flows(self, member: Member, state: State) -> Floats:
        """The member's forecasts, as (issues, leads)."""
        if not len(self.issues):
            return self.observed
        record, task, end = self.record, self.task, self.record.times[self.steps[-1]]
        if task.free_run:
            start = int(self.steps[0])
            known = record.as_of(record.times[start] - record.step, end, observed_weather=True)
            flows = member.simulate(state, known, start, task).predicted[self.issues - start]
        else:
            known = record.as_of(record.times[self.issues[-1]], end, task.future_weather)
            flows = member.forecast(state, known, self.issues, task).predicted
        if not np.isfinite(flows[np.isfinite(self.observed)]).all():
            raise HydrocastError(
                "It does not cover the validation period. Change split.validation."
            )
        return flows
