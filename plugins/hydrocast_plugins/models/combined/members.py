"""A model inside `combined`, with its own settings, loss and part of the state."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from hydrocast import (
    Fit,
    Floats,
    Forecast,
    HydrocastError,
    Loss,
    Model,
    Note,
    Positions,
    Record,
    State,
    Task,
    Training,
    plugin,
)
from hydrocast_plugins.toolkit.states import part_of, prefixed


@dataclass(frozen=True)
class Member:
    label: str
    model: Model
    loss: Loss
    settings: dict[str, Any]  # all that build it again, defaults included

    @classmethod
    def of(cls, label: str, given: Mapping[str, Any]) -> Self:
        """`given` holds the model's settings, and perhaps its `name` and its `loss`."""
        settings = dict(given)
        name, chosen = str(settings.pop("name", label)), settings.pop("loss", None)
        try:
            model = plugin("model", name, **settings)
            if not model.default_loss:
                if chosen:
                    raise HydrocastError(f"{name} takes no loss. Leave out model.loss.")
                return cls(label, model, Loss(), {"name": name, **asdict(model)})
            options = dict(chosen) if isinstance(chosen, Mapping) else {"name": chosen}
            loss_name = str(options.pop("name", None) or model.default_loss)
            loss = plugin("loss", loss_name, **options)
        except HydrocastError as error:
            raise HydrocastError(_with_keys_of(label, error)) from None
        saved = {"name": name, "loss": {"name": loss_name, **asdict(loss)}, **asdict(model)}
        return cls(label, model, loss, saved)

    def check(self, task: Task) -> None:
        try:
            self.model.check(self._task(task))
        except HydrocastError as error:
            raise HydrocastError(self.account_of(error)) from None

    def account_of(self, error: HydrocastError) -> str:
        return f"Member {self.label}: {_with_keys_of(self.label, error)}"

    def training(self, training: Training) -> Training:
        return replace(
            training,
            task=self._task(training.task),
            checkpoints=training.checkpoints and training.checkpoints / self.label,
            shared=self._state(training.shared),
        )

    def labelled(self, fit: Fit) -> Fit:
        """The member's `fit`, under names that no other member's has."""
        tables = {f"{self.label}_{name}": table for name, table in fit.diagnostics.items()}
        notes = (replace(n, text=f"{self.label}: {n.text}") for n in map(Note.of, fit.notes))
        return Fit(prefixed(f"{self.label}:", fit.state), tables, tuple(notes))

    def forecast(self, state: State, record: Record, issues: Positions, task: Task) -> Forecast:
        answer = self.model.forecast(self._state(state), record, issues.copy(), self._task(task))
        return _as_forecast(answer)

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Forecast:
        """As (steps, 1), so that a free run is weighted like a single lead."""
        answer = self.model.simulate(self._state(state), record, start, self._task(task))
        return _as_forecast(answer).select((slice(None), None))

    def _task(self, task: Task) -> Task:
        return replace(task, loss=self.loss)

    def _state(self, state: State) -> State:
        return part_of(state, f"{self.label}:")


def joined(fits: list[Fit]) -> Fit:
    return Fit(
        {name: values for fit in fits for name, values in fit.state.items()},
        {name: table for fit in fits for name, table in fit.diagnostics.items()},
        tuple(note for fit in fits for note in fit.notes),
    )


def _as_forecast(answer: Floats | Forecast) -> Forecast:
    return (answer if isinstance(answer, Forecast) else Forecast(answer)).select(...)


def _with_keys_of(label: str, error: HydrocastError) -> str:
    """A model's message names its settings as if it ran alone."""
    text = re.sub(r"(?<![\w./])loss\.(?=[a-z])", "model.loss.", str(error))
    return re.sub(r"(?<![\w./])model\.(?!safetensors)(?=[a-z])", f"model.settings.{label}.", text)
