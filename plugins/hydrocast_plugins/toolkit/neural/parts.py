"""What a pipeline is made of, besides its backbone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import pandas as pd
from torch import Tensor

from hydrocast import (
    Fit,
    Floats,
    Forecast,
    HydrocastError,
    Loss,
    Positions,
    Record,
    State,
    Task,
    Training,
)
from hydrocast_plugins.toolkit.windows import examples


@dataclass(frozen=True)
class Basin:
    """A record, with all that the parts need to read it.

    Attributes:
        record: The record that the model was given.
        task: What the model is asked.
        leads: The leads that the network gives, which in a free run the model chooses.
        state: What has been fitted on this basin so far.
        flow: At each step, the flow that a forecast starts from.
    """

    record: Record
    task: Task
    leads: tuple[int, ...]
    state: State
    flow: Floats

    def examples(self, period: slice) -> tuple[Positions, Floats]:
        """The issue positions in a `period`, and the flows at the leads; NaN where unobserved."""
        return examples(self.record.observed, period, self.leads)


def require_examples(count: int, fewest: int, period: str) -> None:
    """Refuse a `period` that gives a `count` of examples below `fewest`."""
    if count < fewest:
        raise HydrocastError(
            f"The record is too short: its {period} period gives {count} examples "
            f"and the network needs {fewest}. Add data, or change split.{period}."
        )


class Batch(NamedTuple):
    """Cases to train on. A case is one issue time of one basin."""

    targets: Tensor  # (fields, leads, cases), from `Objective.targets`
    known: Tensor  # (leads, cases): 1 where the flow was observed, else 0
    constants: Tensor  # (fields, leads, cases or 1), from `Objective.constants`
    steps: Tensor  # (cases): how far each lies from the period's first
    known_at: Tensor | None = None  # where `known` is 1, once it is flattened

    @property
    def known_count(self) -> int:
        """How many flows were observed."""
        return int(self.known.count_nonzero()) if self.known_at is None else len(self.known_at)

    def where_known(self, values: Tensor) -> Tensor:
        """Those of (leads, cases) whose flow was observed. A mask would wait for the GPU."""
        assert self.known_at is not None
        return values.flatten().index_select(0, self.known_at)


class Inputs(ABC):
    """Turns a record into a row of numbers for each step."""

    def fit_flow(self, record: Record, training: Training) -> Fit:
        """Fit whatever `flow` needs."""
        return Fit()

    def flow(self, state: State, record: Record, task: Task) -> Floats:
        """At each step of `record`, the flow that a forecast starts from."""
        return record.flow

    @abstractmethod
    def fit(self, basin: Basin, train: slice) -> State:
        """The scales of the inputs, from the positions in `train` alone."""

    @abstractmethod
    def rows(self, basin: Basin) -> Floats:
        """The scaled inputs as (steps, inputs). Each row holds only what was known at its step."""


class Head(ABC):
    """Turns the backbone's outputs into flows."""

    outputs_per_lead: ClassVar[int] = 1

    @abstractmethod
    def fit(self, basin: Basin, training: Training) -> State:
        """The scales of the outputs, before the network is trained."""

    def calibrate(
        self, basin: Basin, training: Training, outputs: Callable[[Positions], Tensor]
    ) -> Fit:
        """What is left to fit once the network is trained. `outputs` runs it at some issues."""
        return Fit()

    @abstractmethod
    def forecast(self, basin: Basin, issues: Positions, outputs: Tensor) -> Floats | Forecast:
        """The flows as (issues, leads), from `outputs` of shape (networks, issues, outputs)."""


class Objective(ABC):
    """The loss that one training minimises, over one basin or many."""

    def __init__(self, loss: Loss, basins: Sequence[tuple[Basin, Training]] = ()) -> None:
        self.loss = loss

    @abstractmethod
    def targets(self, basin: Basin, issues: Positions, flows: Floats) -> Sequence[Floats]:
        """What the loss needs of each case: fields in the shape of `flows`, finite in its gaps."""

    @abstractmethod
    def constants(self, basin: Basin, training: Training) -> Floats:
        """What the loss needs of each basin, as (fields, leads)."""

    @abstractmethod
    def __call__(self, outputs: Tensor, batch: Batch, is_training: bool) -> Tensor:
        """The loss of `outputs`, of shape (outputs, cases), on a batch with some known flow."""

    def after_epoch(self) -> dict[str, float]:
        """Figures to add to the epoch's row of the learning curve."""
        return {}

    def diagnostics(self) -> dict[str, pd.DataFrame]:
        """Tables to keep once training is over, by name."""
        return {}
