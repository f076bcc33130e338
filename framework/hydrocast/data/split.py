"""Divide a record into folds, each with a training, a validation and a test period."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from hydrocast.base.errors import HydrocastError
from hydrocast.base.settings import Settings
from hydrocast.base.times import Delay, date_span
from hydrocast.data.folds import YEAR_DAYS, Fold
from hydrocast.data.record import DAY, Record

USUAL_SHARES = {"train": 0.55, "validation": 0.15, "test": 0.30}
TRAINING_SHARE = USUAL_SHARES["train"] / (1 - USUAL_SHARES["test"])  # of what a fit sees
USUAL_GAP = 60 * DAY
LONGEST_USUAL_GAP = 0.02  # of the record, so that a short one keeps most of its steps
MOST_FOLDS = 100


def _fraction_or_dates(value: Any) -> Any:
    try:
        if isinstance(value, list | tuple):
            date_span(dates := tuple(map(str, value)))
            return dates
        if value is None or 0 <= (value := float(value)) <= 1:
            return value
    except TypeError, ValueError:
        pass
    raise ValueError("Give a fraction such as 0.3, or [first,last] such as [2009-01-01,2013-12-31]")


Extent = Annotated[float | tuple[str, str] | None, BeforeValidator(_fraction_or_dates)]


@dataclass(frozen=True, kw_only=True)
class Split(Settings):
    train: Extent = None
    """A fraction of the observed span or [first,last] dates. By default 0.55, or all before."""
    validation: Extent = None
    """The same. By default 0.15, or the last 15/70 of the training dates."""
    test: Extent = None
    """The same. By default 0.30, or all after the other dates."""
    folds: Annotated[int, Field(ge=1, le=MOST_FOLDS)] = 1
    """Cross-validate in so many folds. By time, they divide `test`, or else the whole record."""
    by: Literal["time", "origin", "basin"] = "time"
    """Each fold tests a block of time after a fit on all else (`time`) or on all before it
    (`origin`), or tests some basins after a regional fit on the others (`basin`)."""
    gap: Delay | None = None
    """The time between periods that no fit learns from, such as `30d`. By default none if they
    come in the order train, validation, test; else 60 days, or 2% of a shorter record."""

    def __post_init__(self) -> None:
        if self._fractions and self.dates:
            raise HydrocastError("split mixes dates and fractions. Give one kind, or set null.")
        total = sum(self._fractions.values())
        if total > 1 + 1e-9 or (len(self._fractions) == 3 and total < 1 - 1e-9):
            raise HydrocastError(f"The split fractions add up to {total:g}; they must make 1.")
        if self.by != "time" and self.folds == 1:
            raise HydrocastError(f"split.by={self.by} needs folds. Add split.folds=5.")
        in_order = sorted(self.dates.items(), key=lambda period: period[1])
        for (first, earlier), (second, later) in pairwise(in_order):
            if later[0] <= earlier[1]:
                raise HydrocastError(
                    f"split.{first} and split.{second} overlap: {first} ends "
                    f"on {earlier[1]:%Y-%m-%d} and {second} starts on {later[0]:%Y-%m-%d}. "
                    f"Start {second} after {first} ends."
                )

    @property
    def given(self) -> list[str]:
        """The periods that the user has set."""
        return [*self._fractions, *self.dates]

    @property
    def has_time_folds(self) -> bool:
        """Whether a basin is fitted and tested several times."""
        return self.folds > 1 and self.by != "basin"

    @property
    def _fractions(self) -> dict[str, float]:
        return {name: part for name, part in vars(self).items() if isinstance(part, float)}

    @property
    def dates(self) -> dict[str, tuple[pd.Timestamp, pd.Timestamp]]:
        return {
            name: date_span(part) for name, part in vars(self).items() if isinstance(part, tuple)
        }

    def folds_of(self, record: Record) -> dict[int, Fold]:
        """The record's folds by their number, within its span of observed flow.

        A block of time in which it has no flow gives no fold. A split by basin has one.
        """
        known = np.flatnonzero(~np.isnan(record.observed))
        if not len(known):
            raise HydrocastError("The record holds no observed flow.")
        start, stop = int(known[0]), int(known[-1]) + 1
        if runs := record.flow_runs:  # its forecasts may reach past the last observed flow
            first, last = record.times.searchsorted(runs.issued[[0, -1]]).tolist()
            stop = last + int(runs.leads[-1]) + 1
        if self.dates:
            whole = self._by_dates(record.times, start, stop)
        elif runs:  # the fractions are of the archive, and training also takes all before it
            whole = self._by_fractions(first, stop)
            if whole.train.stop > first:
                whole = replace(whole, train=slice(start, whole.train.stop))
        else:
            whole = self._by_fractions(start, stop)
        if not self.has_time_folds:
            return {1: self._with_gaps(whole, record)}
        steps = np.r_[whole.train, whole.validation, whole.test]
        tested = whole.test if self.given else slice(first if runs else start, stop)
        blocks = self._blocks(record, tested)
        return {
            number: self._with_gaps(self._around(block, steps), record)
            for number, block in enumerate(blocks, 1)
            if not np.isnan(record.observed[block]).all()
        }

    def _blocks(self, record: Record, tested: slice) -> list[slice]:
        """The folds' tests, in whole years if there are enough. Dates give all basins the same."""
        start, stop = (record.times[0] + end * record.step for end in (tested.start, tested.stop))
        first, last = self.dates.get("test", (start, stop))
        span = last - first
        count = self.folds + (self.by == "origin" and not self.given)  # the first only trains
        years, shares = span / DAY / YEAR_DAYS, np.arange(1, count) / count
        if years > count - 0.01:
            cuts = [first + pd.DateOffset(years=round(share * years)) for share in shares]
        else:
            cuts = [(first + share * span).round("s") for share in shares]
        inner = record.times.searchsorted(cuts).clip(tested.start, tested.stop).tolist()
        return [slice(*ends) for ends in pairwise([tested.start, *inner, tested.stop])][
            -self.folds :
        ]

    def _around(self, test: slice, steps: np.ndarray) -> Fold:
        """The latest of the steps that a fit may use are its validation."""
        is_later = (steps >= test.stop) & (self.by == "time")
        usable = np.sort(steps[(steps < test.start) | is_later])
        edge = int(TRAINING_SHARE * len(usable))
        train, validation = (
            slice(int(part[0]), int(part[-1]) + 1) if len(part) else slice(test.start, test.start)
            for part in (usable[:edge], usable[edge:])
        )
        return Fold(train, validation, test)

    def _with_gaps(self, fold: Fold, record: Record) -> Fold:
        """Training and validation give way to the test, and training to validation."""
        usual = min(USUAL_GAP // record.step, int(LONGEST_USUAL_GAP * len(record)))
        gap = usual if self.gap is None else -(-pd.Timedelta(self.gap) // record.step)
        train, validation, test = fold.periods.values()
        if self.gap or _is_after(train, validation):
            train = _away_from(train, validation, gap)
        if not (self.gap or _is_after(train, test) or _is_after(validation, test)):
            return replace(fold, train=train)
        return Fold(_away_from(train, test, gap), _away_from(validation, test, gap), test, gap)

    def _by_fractions(self, start: int, stop: int) -> Fold:
        shares = {
            name: share for name, share in USUAL_SHARES.items() if name not in self._fractions
        }
        left = 1 - sum(self._fractions.values())
        shares = {name: left * share / sum(shares.values()) for name, share in shares.items()}
        ends = np.cumsum([(shares | self._fractions)[name] for name in USUAL_SHARES])
        edges = [start, *(start + int(end * (stop - start) + 1e-6) for end in ends)]
        train, validation, test = (slice(*ends) for ends in pairwise(edges))
        return Fold(train, validation, test)

    def _by_dates(self, times: pd.DatetimeIndex, start: int, stop: int) -> Fold:
        given = {}
        for name, (first, last) in self.dates.items():
            ends = times.searchsorted(first), times.searchsorted(last.floor("s"), side="right")
            given[name] = slice(*(min(max(int(end), start), stop) for end in ends))
        starts, stops = zip(
            *((period.start, period.stop) for period in given.values()), strict=True
        )
        test = given.get("test", slice(max(stops), stop))
        train = given.get("train", slice(start, min(starts)))
        if "validation" in given:
            return Fold(train, given["validation"], test)
        edge = train.start + int(TRAINING_SHARE * (train.stop - train.start))
        return Fold(slice(train.start, edge), slice(edge, train.stop), test)


def _is_after(period: slice, other: slice) -> bool:
    """Whether both have steps, and `period` ends later."""
    return bool(period.start < period.stop > other.stop > other.start)


def _away_from(period: slice, other: slice, gap: int) -> slice:
    """The period without an end that lies within `gap` steps of the other."""
    low, high = other.start - gap, other.stop + gap
    if other.start == other.stop:
        return period
    stop = max(low, period.start) if low < period.stop <= high else period.stop
    return slice(min(high, stop) if low <= period.start < high else period.start, stop)
