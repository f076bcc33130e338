"""The forecast as a warning: does it say when the flow will be above a threshold?"""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from hydrocast import Metric, Sample, Warnings


@dataclass(frozen=True, kw_only=True)
class OverThreshold(Metric):
    by_band = False
    shared = ("threshold", "quantile")

    threshold: float | None = None
    """The flow above which a step is an event, for all metrics of warnings. By default, the lowest
    of the gauge's `thresholds`, or else `quantile` sets it."""
    quantile: Annotated[float, Field(ge=0, lt=1)] = 0.9
    """The threshold as a quantile of the observed flow in the scored period."""

    def warnings(self, sample: Sample) -> Warnings:
        limit = sample.threshold if self.threshold is None else self.threshold
        if limit is None:
            limit = float(np.quantile(sample.observed, self.quantile))
        return sample.warnings(limit)


class OfCounts(OverThreshold):
    @abstractmethod
    def fraction(self, hits: int, misses: int, false_alarms: int) -> tuple[int, int]:
        """The score's numerator and denominator. The denominator is also its n."""

    def __call__(self, sample: Sample) -> float:
        part, whole = self.fraction(*self.warnings(sample).counts)
        return part / whole if whole else math.nan

    def count(self, sample: Sample) -> int:
        return self.fraction(*self.warnings(sample).counts)[1]


class HitRate(OfCounts):
    """Of the steps observed above a threshold, the share that was forecast above it.

    Hit rate = hits / (hits + misses), a fraction whose denominator is its n. A flow equal to the
    threshold is not above it. It is undefined if no observed flow is above.
    """

    best = 1.0

    def fraction(self, hits: int, misses: int, false_alarms: int) -> tuple[int, int]:
        return hits, hits + misses


class FalseAlarmRatio(OfCounts):
    """Of the steps forecast above a threshold, the share that was not observed above it.

    FAR = false alarms / (hits + false alarms), a fraction whose denominator is its n. It is
    undefined if no forecast is above the threshold.
    """

    best = 0.0

    def fraction(self, hits: int, misses: int, false_alarms: int) -> tuple[int, int]:
        return false_alarms, hits + false_alarms


class CriticalSuccessIndex(OfCounts):
    """Critical success index over a threshold: hits / (hits + misses + false alarms).

    It is a fraction whose denominator is its n. It is undefined if neither the observed flow nor
    the forecast is ever above the threshold.
    """

    best = 1.0

    def fraction(self, hits: int, misses: int, false_alarms: int) -> tuple[int, int]:
        return hits, hits + misses + false_alarms


class Brier(OverThreshold):
    """Brier score: the mean of (p − e)², for the chance p of passing a threshold.

    e is 1 where the flow was above it, and else 0. An ensemble's chance is the share of its members
    above; a single value's is 0 or 1. The score has no unit.
    """

    best = 0.0

    def __call__(self, sample: Sample) -> float:
        return self.warnings(sample).brier


class BrierSkill(OverThreshold):
    """1 − Brier score / that of always giving the share of events in the scored steps.

    It has no unit, and is undefined if the flow is always or never above the threshold.
    """

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        return self.warnings(sample).brier_skill


class RocArea(OverThreshold):
    """The area under the ROC curve: how often an event gets a higher chance than another step.

    A tie counts half, so 0.5 is a guess. It is undefined where `brier_skill` is.
    """

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        return self.warnings(sample).roc_area


PLUGINS = {
    "hit_rate": HitRate,
    "false_alarm_ratio": FalseAlarmRatio,
    "csi": CriticalSuccessIndex,
    "brier": Brier,
    "brier_skill": BrierSkill,
    "roc_area": RocArea,
}
