"""A weighted mix of other models."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hydrocast import (
    Fit,
    Forecast,
    HydrocastError,
    Model,
    Note,
    Positions,
    Record,
    State,
    Task,
    Training,
    unknown,
)
from hydrocast_plugins.models.combined.members import Member, joined
from hydrocast_plugins.models.combined.mixing import mixed
from hydrocast_plugins.models.combined.validation import Validation
from hydrocast_plugins.models.combined.weights import fit_weights
from hydrocast_plugins.toolkit.scaling import Target


@dataclass(frozen=True, kw_only=True)
class Combined(Model):
    """Other models, weighted for each basin and lead by how they did in validation."""

    default_loss = "blend"

    members: tuple[str, ...] = ("anchored_lstm", "tcn")
    """The models to combine."""
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Each member's own: `model.settings.tcn.epochs=10`. Two more keys are `loss`, and the `name`
    of its model if the member is called otherwise."""

    def __post_init__(self) -> None:
        if len(self.members) < 2 or len(set(self.members)) < len(self.members):
            raise HydrocastError(
                "model.members needs two or more different names, as in [anchored_lstm,sma]."
            )
        for label in self.settings.keys() - set(self.members):
            raise unknown("member in model.settings", label, self.members)
        # A run saves its settings in full, so that it outlives other defaults and another folder.
        object.__setattr__(self, "settings", {m.label: m.settings for m in self._members()})

    @property
    def is_regional(self) -> bool:
        return any(member.model.is_regional for member in self._members())

    @property
    def is_slow(self) -> bool:
        return any(member.model.is_slow for member in self._members())

    def check(self, task: Task) -> None:
        for member in self._members():
            member.check(task)

    def history(self, step: pd.Timedelta) -> int:
        return max(member.model.history(step) for member in self._members())

    def seen_span(self, record: Record) -> tuple[pd.Timestamp, pd.Timestamp] | None:
        times = [
            time for member in self._members() for time in member.model.seen_span(record) or ()
        ]
        return (min(times), max(times)) if times else None

    def fit_region(self, basins: Sequence[tuple[Record, Training]]) -> Fit:
        fits = []
        for member in self._members():
            if member.model.is_regional:
                arguments = [(record, member.training(training)) for record, training in basins]
                fits.append(member.labelled(member.model.fit_region(arguments)))
        return joined(fits)

    def fit(self, record: Record, training: Training) -> Fit:
        validation, fits, flows, failures = Validation(record, training), [], {}, []
        for member in self._members():
            try:
                fit = member.labelled(member.model.fit(record, member.training(training)))
                flows[member.label] = validation.flows(member, fit.state)
                fits.append(fit)
            except HydrocastError as error:
                failures.append(member.account_of(error))
        if not fits:
            raise HydrocastError(f"No member could be fitted. {failures[0]}")

        target = Target.of(training.task.loss, record.observed[training.train])
        by_lead = []
        for tried, came in zip(np.transpose([*flows.values()]), validation.observed.T, strict=True):
            known = np.isfinite(came)
            by_lead.append(
                fit_weights(tried[known].T, came[known], target, validation.years, training.seed)
            )
        state = {"members": np.array(list(flows)), "weights": np.transpose(by_lead)}
        table = pd.DataFrame(by_lead, pd.Index(validation.leads, name="lead"), list(flows))
        table = table.reindex(columns=list(self.members), fill_value=0.0).reset_index()
        notes = tuple(Note(f"{failure} It is left out.", "warning") for failure in failures)
        return joined([Fit(state, {"weights": table}, notes), *fits])

    def forecast(self, state: State, record: Record, issues: Positions, task: Task) -> Forecast:
        forecasts = [m.forecast(state, record, issues, task) for m in self._fitted(state)]
        return mixed(forecasts, state["weights"])

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Forecast:
        runs = [member.simulate(state, record, start, task) for member in self._fitted(state)]
        return mixed(runs, state["weights"]).select((slice(None), 0))

    def _members(self) -> list[Member]:
        return [Member.of(label, self.settings.get(label, {})) for label in self.members]

    def _fitted(self, state: State) -> list[Member]:
        return [member for member in self._members() if member.label in state["members"]]


PLUGINS = {"combined": Combined}
