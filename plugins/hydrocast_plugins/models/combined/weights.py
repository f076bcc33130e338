"""The members' weights at one lead: never negative, and one in sum."""

import numpy as np

from hydrocast import Floats
from hydrocast_plugins.toolkit.scaling import Target

RESAMPLES = 16
BLOCKS = 24  # stretches of the validation period, drawn whole as a flood's errors go together
PICKS = 12


def fit_weights(flows: Floats, observed: Floats, target: Target, years: float, seed: int) -> Floats:
    """Ensemble selection (Caruana et al. 2004), averaged over resamples so that no flood decides.

    Args:
        flows: The members' forecasts in validation, as (members, cases).
        observed: What came, without gaps.
        target: The loss to minimise.
        years: The time that the cases cover. Under one, they have not seen every season, so the
            weights lean towards those that follow from each member's own loss.
        seed: The seed of the resamples.
    """
    if len(observed) < 2:
        return np.full(len(flows), 1 / len(flows))
    blocks = np.array_split(np.arange(len(observed)), min(BLOCKS, len(observed)))
    draws = np.random.default_rng(seed).integers(len(blocks), size=(RESAMPLES, len(blocks)))
    samples = (np.concatenate([blocks[block] for block in draw]) for draw in draws)
    selected = np.mean([_selected(flows[:, s], observed[s], target) for s in samples], axis=0)
    losses = _losses(flows, observed, target) + 1e-12
    plain = (losses.min() / losses) ** 2
    trust = min(years, 1)
    return trust * selected + (1 - trust) * plain / plain.sum()


def _selected(flows: Floats, observed: Floats, target: Target) -> Floats:
    """Add again and again the member that most helps the average, and keep the best average."""
    counts, tried = np.zeros(len(flows)), []
    for picks in range(1, PICKS + 1):
        losses = _losses((counts @ flows + flows) / picks, observed, target)
        counts[losses.argmin()] += 1
        tried.append((losses.min(), counts / picks))
    return min(tried, key=lambda pair: pair[0])[1]


def _losses(options: Floats, observed: Floats, target: Target) -> Floats:
    losses = [target.distance(flow, observed) for flow in options]
    return np.nan_to_num(losses, nan=1e30, posinf=1e30)
