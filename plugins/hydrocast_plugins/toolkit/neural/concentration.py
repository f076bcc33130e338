"""Loss concentration (Lin et al. 2024): how few training samples decide what a model learns."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrocast import Loss, Positions


class Concentration:
    """Follows a loss that is a sum over samples. A sample is one issue time, over all its leads."""

    def __init__(self, loss: Loss) -> None:
        self._loss = loss
        self.applies = loss.errors(np.ones(2), np.arange(2.0)) is not None
        self._heavy: list[Positions] = []

    def observe(
        self, samples: Positions, simulated: NDArray[Any], observed: NDArray[Any]
    ) -> dict[str, float]:
        """The share of one epoch's samples that make half its loss, and the loss's at low flow.

        Args:
            samples: The position of each sample that the epoch drew.
            simulated: Their flows on the loss's scale, as (samples, leads).
            observed: The same, with NaN for gaps.
        """
        if not self.applies:
            return {}
        is_case = ~np.isnan(observed).all(axis=1)  # a sequence may run through a gap
        samples, simulated, observed = samples[is_case], simulated[is_case], observed[is_case]
        known = ~np.isnan(observed)
        errors = self._loss.errors(simulated[known], observed[known])
        parts = np.bincount(known.nonzero()[0], errors, len(samples))
        if not (total := parts.sum()) > 0:
            return {}
        ranked, level = np.argsort(-parts), np.nanmean(observed, axis=1)
        count = int(np.searchsorted(parts[ranked].cumsum(), total / 2)) + 1
        self._heavy.append(np.sort(samples[ranked[:count]]))
        return {
            "half_loss_share": count / len(samples),
            "low_flow_loss_share": float(parts[level <= np.median(level)].sum() / total),
        }

    def heavy_samples(self, times: pd.DatetimeIndex) -> pd.DataFrame:
        """The times of the samples that made half of the loss early, midway and late."""
        heavy = self._heavy or [np.empty(0, np.intp)]
        stages = {"early": heavy[0], "middle": heavy[(len(heavy) - 1) // 2], "late": heavy[-1]}
        return pd.concat(
            pd.DataFrame({"time": times[samples], "stage": name})
            for name, samples in stages.items()
        )
