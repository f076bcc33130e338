"""What a metric plugin is given, and what it provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hydrocast.record import Floats
from hydrocast.settings import Settings


class Moments(NamedTuple):
    """Means, population standard deviations and Pearson's correlation of a sample."""

    observed_mean: np.float64
    predicted_mean: np.float64
    observed_std: np.float64
    predicted_std: np.float64
    r: np.float64


@dataclass(frozen=True, eq=False)
class Sample:
    """Forecasts and what came to pass, for one basin and one lead, in time order (m³/s)."""

    observed: Floats
    predicted: Floats
    reference: Floats  # persistence in `rolling`, the climatology in `free_run`
    times: NDArray[np.datetime64]  # the valid times
    mean: Floats | None = None  # from a probabilistic model, whose `predicted` is the median
    quantiles: Mapping[float, Floats] = field(default_factory=dict)
    reference_quantiles: Mapping[float, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.observed)

    def take(self, steps: NDArray[Any]) -> "Sample":
        return Sample(
            self.observed[steps],
            self.predicted[steps],
            self.reference[steps],
            self.times[steps],
            None if self.mean is None else self.mean[steps],
            {level: flow[steps] for level, flow in self.quantiles.items()},
            {level: flow[steps] for level, flow in self.reference_quantiles.items()},
        )

    # Most metrics share these few sums, so each is taken once for a sample.

    @cached_property
    def error(self) -> Floats:
        return self.predicted - self.observed

    @cached_property
    def mse(self) -> np.float64:
        return np.float64(self.error.dot(self.error) / len(self))

    @cached_property
    def mae(self) -> np.float64:
        return np.float64(np.abs(self.error).sum() / len(self))

    @cached_property
    def moments(self) -> Moments:
        observed_mean, observed, observed_std = _centre(self.observed)
        predicted_mean, predicted, predicted_std = _centre(self.predicted)
        r = observed.dot(predicted) / (len(self) * observed_std * predicted_std)
        return Moments(observed_mean, predicted_mean, observed_std, predicted_std, r)


def _centre(values: Floats) -> tuple[np.float64, Floats, np.float64]:
    # Shifting by the first value makes the spread of a constant series exactly zero.
    anomaly = values - values[0]
    offset = anomaly.sum() / len(values)
    anomaly -= offset
    return values[0] + offset, anomaly, np.sqrt(anomaly.dot(anomaly) / len(values))


@dataclass(frozen=True, kw_only=True)
class Metric(Settings, ABC):
    """A score of one sample. Where it is undefined, any NaN or infinity is reported as NaN."""

    best: ClassVar[float]  # the value of a perfect forecast
    unit: ClassVar[str] = ""
    by_band: ClassVar[bool] = True  # False for a score that needs the whole hydrograph

    @abstractmethod
    def __call__(self, sample: Sample) -> float:
        """The score of a sample that has at least one step and no gap in its observations."""

    def applies(self, sample: Sample) -> bool:
        """False leaves the score out, as for a score of quantiles on a model without them."""
        return True

    def count(self, sample: Sample) -> int:
        """How many steps the score rests on."""
        return len(sample)
