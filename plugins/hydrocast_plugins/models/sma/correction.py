"""Correct a forecast with the flow observed at its issue time.

The simulation's error at that time is carried forward, and shrinks as the simulated flow
recedes. The result is then blended with persistence. Both have a weight for each lead.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hydrocast import Floats
from hydrocast_plugins.toolkit.scaling import Target

MOST_LEADS = 16  # the weights of further leads are interpolated


class Outlook(NamedTuple):
    """The parts of a forecast, each with shape (issues, leads) or (issues, 1)."""

    simulated: Floats
    error: Floats
    observed: Floats

    @classmethod
    def of(cls, now: Floats, ahead: Floats, observed: Floats) -> Outlook:
        """From the simulated flow at each issue and ahead of it, and the flow observed then."""
        now, observed = now[:, None], observed[:, None]
        recession = np.divide(ahead, now, out=np.ones_like(ahead), where=ahead < now)
        return cls(ahead, (observed - now) * recession, observed)

    def corrected(self, carry: Floats, trust: Floats) -> Floats:
        flow = trust * (self.simulated + carry * self.error) + (1 - trust) * self.observed
        return flow.clip(min=0)


def weights_at(leads: Sequence[int], correction: Floats) -> list[Floats]:
    return [np.interp(leads, correction[:, 0], weights) for weights in correction[:, 1:].T]


def fit_correction(
    outlook: Outlook, outcomes: Floats, leads: Sequence[int], target: Target
) -> Floats:
    """Rows of a lead, its `carry` and its `trust`, which minimise the loss on the outcomes."""
    from scipy.optimize import minimize

    def loss(weights: Floats, known: Outlook, encoded: Floats) -> float:
        return float(target.loss.distance(target.encode(known.corrected(*weights)), encoded))

    columns = np.arange(len(leads))
    if len(leads) > MOST_LEADS:
        columns = np.unique(np.geomspace(1, len(leads), MOST_LEADS).round().astype(int)) - 1
    rows = []
    for column in columns.tolist():
        weights, at = np.ones(2), ~np.isnan(outcomes[:, column])
        if at.any():
            known = Outlook(
                outlook.simulated[at, column], outlook.error[at, column], outlook.observed[at, 0]
            )
            given = known, target.encode(outcomes[at, column])
            weights = minimize(loss, [0.8, 0.8], given, "Powell", bounds=[(0, 1)] * 2).x
        rows.append([leads[column], *weights])
    return np.array(rows)
