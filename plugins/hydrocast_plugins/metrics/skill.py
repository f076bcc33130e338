"""Skill against the reference: persistence in `rolling`, the climatology in `free_run`."""

from dataclasses import dataclass

import numpy as np

from hydrocast import Metric, Sample


@dataclass(frozen=True, kw_only=True)
class MseSkill(Metric):
    """1 − MSE / MSE of persistence: 0 equals it, and 1 is perfect."""

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        reference = sample.reference - sample.observed
        return float(1 - sample.mse / (reference.dot(reference) / len(sample)))


@dataclass(frozen=True, kw_only=True)
class MaeSkill(Metric):
    """1 − MAE / MAE of persistence: 0 equals it, and 1 is perfect."""

    best = 1.0

    def __call__(self, sample: Sample) -> float:
        reference = np.abs(sample.reference - sample.observed)
        return float(1 - sample.mae / (reference.sum() / len(sample)))


PLUGINS = {"mse_skill": MseSkill, "mae_skill": MaeSkill}
