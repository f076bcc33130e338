"""What a model plugin is given, and what it provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from hydrocast.base.errors import HydrocastError
from hydrocast.base.notes import Note
from hydrocast.base.settings import Settings
from hydrocast.data.ahead import Ahead
from hydrocast.data.record import Record
from hydrocast.data.variables import Floats, Positions
from hydrocast.interfaces.dataset import Dataset, Loader
from hydrocast.interfaces.forecast import Forecast
from hydrocast.interfaces.loss import Loss

State = Mapping[str, NDArray[Any]]
"""What a model learnt: arrays of numbers or text, by name."""


@dataclass(frozen=True)
class Task:
    """What the model will be asked, and what it may see.

    Attributes:
        leads: The steps ahead to forecast, in rising order. A free run has none.
        future_weather: Whether the model sees the observed weather ahead.
        device: `auto`, `cpu` or `cuda`, for a model that can use a GPU.
        loss: The user's loss, for a model that has a `default_loss`.
    """

    leads: tuple[int, ...]
    future_weather: bool
    device: str = "cpu"
    loss: Loss = field(default_factory=Loss)

    @property
    def free_run(self) -> bool:
        """Whether the model simulates a whole period without the observed flow."""
        return not self.leads

    def ahead(self, record: Record, issues: Positions, leads: Sequence[int] | None = None) -> Ahead:
        """All that a forecast may know of the steps after its issue time.

        Args:
            record: The record that the model was given.
            issues: The positions of the issue times.
            leads: The steps ahead to look up. By default, each from 1 to the last lead.
        """
        steps = range(1, max(self.leads, default=0) + 1) if leads is None else leads
        return Ahead.of(record, issues, steps, self.future_weather)


@dataclass(frozen=True)
class Training:
    """All that a fit needs besides the record.

    Attributes:
        task: What the fitted model will be asked.
        train: The positions in the record to learn from. They may span the test, where no flow
            is `observed` and other years' values stand in.
        validation: The positions on which to stop early, calibrate or choose. They may come
            before those of `train`.
        seed: The seed of every random number in the fit.
        checkpoints: A folder to create for work that should outlive a kill.
        shared: The state that `Model.fit_region` learnt.
        test_span: The first and last time of the test period, whose data the fit never sees.
        seen_span: What `Model.seen_span` found for this basin.
        ungauged: Whether the regional fit must also serve basins without flow. For those, `fit`
            gets a record whose flow is all NaN, and empty periods.
    """

    task: Task
    train: slice
    validation: slice
    seed: int
    checkpoints: Path | None = None
    shared: State = field(default_factory=dict)
    test_span: tuple[pd.Timestamp, pd.Timestamp] | None = None
    seen_span: tuple[pd.Timestamp, pd.Timestamp] | None = None
    ungauged: bool = False


@dataclass(frozen=True)
class Fit:
    """The result of fitting a model.

    Attributes:
        state: All that it learnt, as arrays of numbers or text, so that loading it runs no code.
        diagnostics: Tables for the run folder and the report, by name.
        notes: Sentences for the user.
    """

    state: State = field(default_factory=dict)
    diagnostics: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[str | Note, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Model(Settings, ABC):
    """A way to forecast flow. Its fields are its settings.

    Up to the issue time its records have no gaps: see `Record.filled` and `Record.observed`.
    Flows go in and come out in the record's unit.
    """

    @property
    def default_loss(self) -> str | None:
        """The name of a loss, or None for a model that cannot use one."""
        return None

    @property
    def needs_training(self) -> bool:
        """False if a test period is enough."""
        return True

    @property
    def is_regional(self) -> bool:
        """Whether `fit_region` runs before the basins' own fits."""
        return False

    @property
    def serves_ungauged(self) -> bool:
        """Whether its regional fit can serve a basin whose flow no fit has seen."""
        return False

    @property
    def is_slow(self) -> bool:
        """True if forecasts cost so much that none are made for the training period."""
        return False

    @property
    def imports_forecasts(self) -> bool:
        """Whether `with_forecasts` gives records another system's forecasts."""
        return False

    def with_forecasts(
        self, loaders: Mapping[str, Loader], dataset: Dataset
    ) -> Mapping[str, Loader]:
        """The `loaders` of a `dataset`, changed so that each record has its `flow_runs`."""
        return loaders

    def check(self, task: Task) -> None:
        """Raise `HydrocastError` for a `task` that the model cannot do, before any data is read."""
        if task.free_run and type(self).simulate is Model.simulate:
            raise HydrocastError(f"{type(self).__name__} has no free run. Use protocol=rolling.")

    def history(self, step: pd.Timedelta) -> int:
        """The fewest rows of this `step`, up to the issue time, that give a sound forecast."""
        return 1

    def seen_span(self, record: Record) -> tuple[pd.Timestamp, pd.Timestamp] | None:
        """For a pretrained model, the first and last time of this river that it learnt from.

        Args:
            record: The basin's whole record. Only the answer reaches `fit`, which must not use
                the pretrained weights if the span overlaps the validation or the test.
        """
        return None

    def fit_region(self, basins: Sequence[tuple[Record, Training]]) -> Fit:
        """Learn from all basins at once.

        Args:
            basins: For each basin, the arguments that `fit` will get.

        Returns:
            A fit whose state `fit` then finds in `Training.shared`.
        """
        raise NotImplementedError

    def fit(self, record: Record, training: Training) -> Fit:
        """Learn from one basin.

        Args:
            record: The basin's record as of the end of its training and validation.
            training: The periods, the task and the seed.

        Returns:
            A fit whose state `forecast` and `simulate` will get.
        """
        return Fit()

    @abstractmethod
    def forecast(
        self, state: State, record: Record, issues: Positions, task: Task
    ) -> Floats | Forecast:
        """Forecast from many issue times at once.

        A forecast may use the record up to its own issue time, and `task.ahead`. With
        `task.future_weather`, the record's weather also reaches the last lead.

        Args:
            state: What `fit` learnt.
            record: The record as of the last issue time.
            issues: The positions of the issue times, in rising order.
            task: The leads, and what may be seen ahead.

        Returns:
            The flow at `task.leads` after each issue time, with shape (issues, leads).
        """

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Floats | Forecast:
        """Run through a period without its observed flow.

        Args:
            state: What `fit` learnt.
            record: From `start` on it holds no flow. In the training period's run there may be
                none before `start` either.
            start: The position of the first step to simulate.
            task: A task with no leads.

        Returns:
            The flow at each step from `start` to the record's end.
        """
        raise NotImplementedError
