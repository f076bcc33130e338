"""A forecast as a warning: its chance of passing a threshold, and how such chances came out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hydrocast.data.variables import Floats

BINS = 10


def chance_above(
    threshold: float, predicted: Floats, quantiles: Mapping[float, Floats], members: Floats | None
) -> Floats:
    """The share of the members above a flow or, with no members, what the quantiles imply.

    The log odds run in straight lines through the quantiles and the median, and on beyond the
    outer two. A single value gives a chance of 0 or 1.
    """
    if members is not None:
        return np.count_nonzero(members > threshold, axis=-1) / members.shape[-1]
    if not quantiles:
        return (predicted > threshold).astype(float)
    levels, flows = map(np.array, zip(*sorted({0.5: predicted, **quantiles}.items()), strict=True))
    upper = (flows <= threshold).sum(axis=0).clip(1, len(levels) - 1)
    low, high = (np.take_along_axis(flows, place[None], axis=0)[0] for place in (upper - 1, upper))
    with np.errstate(all="ignore"):  # where both are the same, nothing lies beyond them
        share = np.where(
            high > low, (threshold - low) / (high - low), (threshold - low + 1e-300) * np.inf
        )
        log_odds = np.log(levels / (1 - levels))
        return 1 / (1 + np.exp(log_odds[upper - 1] + share * np.diff(log_odds)[upper - 1]))


def rank_counts(members: Floats, observed: Floats) -> Floats:
    """How often 0, 1, ... or all members lay below the observed flow. Ties share their ranks."""
    below = np.count_nonzero(members < observed[:, None], axis=1)
    ties = np.count_nonzero(members == observed[:, None], axis=1)
    size, weights = members.shape[1] + 2, 1 / (ties + 1)
    steps = np.bincount(below, weights, size) - np.bincount(below + ties + 1, weights, size)
    return steps.cumsum()[:-1].clip(min=0)


@dataclass(frozen=True)
class Warnings:
    """Forecasts of one threshold, beside what came. Each array has a value for each step.

    Attributes:
        is_event: Whether the observed flow was above the threshold.
        is_warned: Whether the forecast, or its median, was.
        chance: The forecast's chance that it would be.
    """

    is_event: NDArray[np.bool_]
    is_warned: NDArray[np.bool_]
    chance: Floats

    @property
    def counts(self) -> tuple[int, int, int]:
        """The hits, the misses and the false alarms."""
        hits = int((self.is_event & self.is_warned).sum())
        return hits, int(self.is_event.sum()) - hits, int(self.is_warned.sum()) - hits

    @property
    def brier(self) -> float:
        """The mean of (chance − outcome)², where the outcome is 1 for an event and else 0."""
        errors = self.chance - self.is_event
        return float(errors @ errors / len(errors)) if len(errors) else math.nan

    @property
    def brier_skill(self) -> float:
        """1 − that / the score of always giving the share of events; NaN if that is 0 or 1."""
        share = float(self.is_event.mean()) if len(self.is_event) else 0
        return 1 - self.brier / (share * (1 - share)) if 0 < share < 1 else math.nan

    def roc(self, chances: Floats) -> tuple[Floats, Floats]:
        """For a warning at each of the `chances` or more, the rates of false and of true ones."""
        with np.errstate(invalid="ignore"):
            false, true = (
                1 - np.sort(part).searchsorted(chances) / len(part)
                for part in (self.chance[~self.is_event], self.chance[self.is_event])
            )
        return false, true

    @property
    def roc_area(self) -> float:
        """How often an event got a higher chance than a step without one; a tie counts half."""
        false, true = self.roc(np.append(np.unique(self.chance), np.inf))
        return float(-np.trapezoid(true, false))

    def reliability(self) -> tuple[Floats, Floats, Floats]:
        """In each tenth of the chances: their mean, the share of events, and the steps."""
        bins = (self.chance * BINS + 1e-9).astype(int).clip(max=BINS - 1)
        chances, events, steps = (
            np.bincount(bins, w, BINS) for w in (self.chance, self.is_event, None)
        )
        with np.errstate(invalid="ignore"):
            return chances / steps, events / steps, steps.astype(float)
