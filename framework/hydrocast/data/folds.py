"""The periods of one fit and its test, and a record with that test taken out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hydrocast.data.record import DAY, Record
from hydrocast.data.variables import Positions

PERIODS = ("train", "validation", "test")
NO_STEPS = slice(0, 0)
YEAR_DAYS = 365.2425


@dataclass(frozen=True)
class Fold:
    """Periods as positions in a record, in any order. One may be empty, or span the test.

    Attributes:
        gap: The steps on each side of the test that give a fit no flow to learn from.
    """

    train: slice
    validation: slice
    test: slice
    gap: int = 0

    @classmethod
    def pooled(cls, folds: Sequence[Self]) -> Self:
        """One test over those of all `folds`, after any part that only ever served for fitting."""
        first, test = folds[0], slice(folds[0].test.start, folds[-1].test.stop)
        if len(folds) == 1:
            return first
        train, validation = (
            slice(min(period.start, test.start), min(period.stop, test.start))
            for period in (first.train, first.validation)
        )
        return cls(train, validation, test)

    @property
    def periods(self) -> dict[str, slice]:
        return {name: getattr(self, name) for name in PERIODS}

    @property
    def fit_stop(self) -> int:
        """The position after the last one that a fit may see."""
        return max(self.train.stop, self.validation.stop)

    @property
    def withheld(self) -> slice:
        """The test with its gaps."""
        return slice(max(self.test.start - self.gap, 0), self.test.stop + self.gap)

    def stretches(self, period: str) -> list[slice]:
        """A period's steps, which for training or validation may lie on both sides of the test."""
        whole, hole = self.periods[period], self.withheld
        parts = [
            slice(whole.start, min(whole.stop, hole.start)),
            slice(max(whole.start, hole.stop), whole.stop),
        ]
        return [part for part in ([whole] if period == "test" else parts) if part.stop > part.start]

    def steps(self, period: str) -> Positions:
        """The positions in those stretches."""
        return np.r_[(NO_STEPS, *self.stretches(period))]

    def without_test(self, record: Record) -> Record:
        """The record with nothing of the test in the part that a fit sees.

        The same season of another year stands in, marked as filled. A plain gap would distort
        a model's scales, and leave its stores of snow and water in a state that never occurs.
        """
        if self.withheld.start >= self.fit_stop:
            return record
        hidden = np.arange(self.test.start, min(self.test.stop, self.fit_stop))
        sources = self._other_years(hidden, record)
        data, filled = record.data.copy(), record.filled.copy()
        data.iloc[hidden] = np.where(sources[:, None] < 0, np.nan, data.to_numpy()[sources])
        filled.iloc[hidden] = True
        filled.loc[record.times[self.withheld], "flow"] = True
        first, last = record.time_at(np.array([self.test.start, self.test.stop - 1]))
        runs = record.weather_runs and record.weather_runs.outside(first, last, record.step)
        return replace(record, data=data, filled=filled & data.notna(), weather_runs=runs)

    def _other_years(self, hidden: Positions, record: Record) -> Positions:
        """For each position, one that a fit sees and that lies whole years away, or else -1."""
        sources, steps_a_day = np.full(len(hidden), -1), DAY / record.step
        for years in range(1, int(self.fit_stop / steps_a_day / YEAR_DAYS) + 2):
            shift = round(round(years * YEAR_DAYS) * steps_a_day)
            for other in (hidden - shift, hidden + shift):
                is_outside = (other < self.test.start) | (other >= self.test.stop)
                is_seen = is_outside & (other >= 0) & (other < self.fit_stop)
                sources = np.where((sources < 0) & is_seen, other, sources)
        return sources
