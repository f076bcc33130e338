"""What a fit of one order takes and gives."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hydrocast import Floats


class Order(NamedTuple):
    p: int
    d: int
    q: int

    def __str__(self) -> str:
        return f"ARIMAX({self.p},{self.d},{self.q})"


class History(NamedTuple):
    """The steps to fit on."""

    flow: Floats  # with straight lines across its gaps
    known: NDArray[np.bool_]  # where the flow was observed
    inputs: Floats  # (regressors, steps)

    @classmethod
    def of(cls, observed: Floats, inputs: Floats, *periods: slice) -> Self:
        """From the first step of the `periods` to their last. Any steps between are a gap."""
        steps = np.concatenate([np.arange(len(observed))[period] for period in periods])
        span = np.arange(steps.min(), steps.max() + 1)
        flow = np.where(np.isin(span, steps), observed[span], np.nan)
        return cls(bridged(flow), ~np.isnan(flow), inputs[:, span[0] : span[-1] + 1])


@dataclass(frozen=True)
class OrderFit:
    order: Order
    values: Floats  # the constant, then p of φ, q of θ, and a β for each regressor
    errors: Floats  # the standard error of each
    log_likelihood: float
    steps: int

    @property
    def ar(self) -> Floats:
        """1 − φ₁B − φ₂B² ..., where B steps back once."""
        return np.r_[1, -self.values[1 : 1 + self.order.p]]

    @property
    def ma(self) -> Floats:
        """1 + θ₁B + θ₂B² ..."""
        return np.r_[1, self.values[1 + self.order.p :][: self.order.q]]

    @property
    def weights(self) -> Floats:
        return self.values[1 + self.order.p + self.order.q :]

    @property
    def growth(self) -> float:
        """The factor by which the longest-lived disturbance changes in a step."""
        return float(np.abs(np.roots(self.ar)).max(initial=0))

    @property
    def aic(self) -> float:
        return 2 * self._parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return np.log(self.steps) * self._parameters - 2 * self.log_likelihood

    @property
    def _parameters(self) -> int:
        return len(self.values) + (self.order.d == 0)  # the variance; no constant if differenced


def bridged(observed: Floats) -> Floats:
    """Straight lines across gaps. Up to any observed step, they use nothing later."""
    known = np.flatnonzero(~np.isnan(observed))
    return np.interp(np.arange(len(observed)), known, observed[known])


def unbroken(known: NDArray[np.bool_], reach: int) -> NDArray[np.bool_]:
    """Whether each step and the `reach` steps before it were all observed."""
    missing = np.cumsum(np.r_[0, np.ones(reach, int), ~known])
    return missing[reach + 1 :] == missing[: -reach - 1]


def shifted(values: np.ndarray, steps: int) -> np.ndarray:
    """Each step's value of `steps` before. The first value stands in for earlier ones."""
    return values[..., (np.arange(values.shape[-1]) - steps).clip(min=0)]
