"""Skill against the reference: persistence in `rolling`, the climatology in `free_run`."""

from dataclasses import dataclass

from hydrocast import Floats, MomentMetric, Moments


@dataclass(frozen=True, kw_only=True)
class MseSkill(MomentMetric):
    """1 − MSE / MSE of persistence: 0 equals it, and 1 is perfect."""

    best = 1.0

    def of(self, moments: Moments) -> Floats:
        return 1 - moments.mse / moments.reference_mse


@dataclass(frozen=True, kw_only=True)
class MaeSkill(MomentMetric):
    """1 − MAE / MAE of persistence: 0 equals it, and 1 is perfect."""

    best = 1.0

    def of(self, moments: Moments) -> Floats:
        return 1 - moments.mae / moments.reference_mae


PLUGINS = {"mse_skill": MseSkill, "mae_skill": MaeSkill}
