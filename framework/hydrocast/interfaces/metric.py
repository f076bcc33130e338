"""What a metric plugin is given, and what it provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hydrocast.base.settings import Settings
from hydrocast.data.variables import Floats
from hydrocast.interfaces.chances import Warnings, chance_above


@dataclass(frozen=True, eq=False)
class Sample:
    """Forecasts and the flows that were observed, for one basin and one lead, in time order.

    Flows have one value for each step. They are in m³/s, unless the record leaves its unit
    unstated. All metrics share a sample, so none may write into its arrays.

    Attributes:
        observed: The observed flow.
        predicted: The forecast. For a probabilistic model, this is its median.
        reference: The reference forecast: persistence in `rolling`, climatology in `free_run`.
        times: The valid times. They skip the steps that are not scored.
        mean: A probabilistic model's mean, or None.
        quantiles: The model's quantiles by level, such as 0.05. Empty if it gives none.
        reference_quantiles: The reference's quantiles at the same levels, if it has any.
        members: An ensemble's members, of shape (steps, members), or None.
        threshold: The lowest of the gauge's `thresholds`, if the user gave any.
    """

    observed: Floats
    predicted: Floats
    reference: Floats
    times: NDArray[np.datetime64]
    mean: Floats | None = None
    quantiles: Mapping[float, Floats] = field(default_factory=dict)
    reference_quantiles: Mapping[float, Floats] = field(default_factory=dict)
    members: Floats | None = None
    threshold: float | None = None

    def __len__(self) -> int:
        """The number of steps."""
        return len(self.observed)

    def take(self, steps: NDArray[Any]) -> Sample:
        """Select some steps of every field.

        Args:
            steps: Their positions, or a mask with a value for each step.

        Returns:
            A new sample of those steps.
        """
        return Sample(
            self.observed[steps],
            self.predicted[steps],
            self.reference[steps],
            self.times[steps],
            None if self.mean is None else self.mean[steps],
            {level: flow[steps] for level, flow in self.quantiles.items()},
            {level: flow[steps] for level, flow in self.reference_quantiles.items()},
            None if self.members is None else self.members[steps],
            self.threshold,
        )

    def warnings(self, threshold: float) -> Warnings:
        """The forecasts as warnings that the flow will be above a `threshold`."""
        chance = chance_above(threshold, self.predicted, self.quantiles, self.members)
        return Warnings(self.observed > threshold, self.predicted > threshold, chance)

    @property
    def error(self) -> Floats:
        """Predicted less observed flow at each step."""
        return self.predicted - self.observed

    @cached_property
    def mse(self) -> float:
        """The mean squared error."""
        error = self.error
        return float(error.dot(error) / len(error))

    @cached_property
    def mae(self) -> float:
        """The mean absolute error."""
        return float(np.abs(self.error).sum() / len(self))

    @cached_property
    def anomalies(self) -> tuple[Floats, Floats]:
        """The observed and the predicted flow, each less its mean.

        Those of a constant flow are exactly zero.
        """
        return _anomaly(self.observed), _anomaly(self.predicted)


def _anomaly(flow: Floats) -> Floats:
    # The mean of 0.1 repeated is not quite 0.1, so the first flow is taken off beforehand.
    shifted = np.subtract(flow, flow[0], dtype=np.float64)
    shifted -= shifted.sum() / len(flow)
    return shifted


@dataclass(frozen=True, kw_only=True)
class Metric(Settings, ABC):
    """A score of one sample. A subclass sets `best` and defines `__call__`.

    Its dataclass fields are its settings, which a user gives as `metric.NAME.FIELD=VALUE`.

    Attributes:
        best: The score of a perfect forecast.
        unit: The score's unit as the report shows it, or "" if it has none. One in m³/s is shown as
            unstated where the flow's is.
        by_band: Whether the score is also taken in each flow band. False suits a score that
            needs the whole hydrograph.
        shared: The settings that, given for any metric which lists them, hold for all of those.
    """

    best: ClassVar[float]
    unit: ClassVar[str] = ""
    by_band: ClassVar[bool] = True
    shared: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def __call__(self, sample: Sample) -> float:
        """Score a sample.

        Args:
            sample: At least one step, with no gap in the observed flow.

        Returns:
            The score, in `unit`. NaN or an infinity is reported as undefined.
        """

    def applies(self, sample: Sample) -> bool:
        """Whether the sample holds what the score needs, such as quantiles.

        Args:
            sample: All scored steps of one period and lead. There may be none.

        Returns:
            False to leave the score out of the results, in every band.
        """
        return True

    def count(self, sample: Sample) -> int:
        """The score's `n`.

        Args:
            sample: The sample that `__call__` is given.

        Returns:
            How many steps or events the score rests on; by default, every step.
        """
        return len(sample)
