"""A quantity through the record, with the forecasts that branch from it."""

from dataclasses import dataclass
from typing import Self

from hydrocast import Floats, Positions


@dataclass
class Flux:
    """Several runs with no forecast, as in a calibration, or one run with any number."""

    past: Floats  # (steps, runs)
    ahead: Floats  # (steps ahead, issues): each column goes on from `past` at its issue
    issues: Positions  # rising

    def __iadd__(self, other: Flux) -> Self:
        self.past += other.past
        self.ahead += other.ahead
        return self

    @property
    def at_issues(self) -> Floats:
        return self.past[self.issues, 0]
