"""Score forecasts over time, for one basin, period, lead and flow band at a time."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from hydrocast.metric import Metric, Sample
from hydrocast.record import Floats, Positions

COLUMNS = ["period", "lead", "band", "metric", "value", "n"]


def flow_bands(flow: Floats, edges: Sequence[float]) -> Iterator[tuple[str, Positions]]:
    """The steps in each band of non-exceedance. Ties go to the lower band and may empty one."""
    if not edges:
        return
    ordered = np.sort(flow) if len(flow) else np.zeros(1)
    limits = np.interp(np.multiply(edges, len(ordered) - 1), np.arange(len(ordered)), ordered)
    if edges[0] == 0:
        limits[0] = -np.inf
    for (low, high), (bottom, top) in zip(pairwise(edges), pairwise(limits), strict=True):
        yield f"{low:g}-{high:g}", ((flow > bottom) & (flow <= top)).nonzero()[0]


def score(
    samples: Iterable[tuple[str, int, Sample]],
    metrics: Mapping[str, Metric],
    edges: Sequence[float],
    by_issue_flow: bool = False,
) -> pd.DataFrame:
    """The scores of (period, lead, sample) triples, on the steps whose flow was observed."""
    rows = []
    with np.errstate(all="ignore"):
        for period, lead, sample in samples:
            gaps = np.isnan(sample.observed)
            whole = sample.take(~gaps) if gaps.any() else sample
            usable = {name: metric for name, metric in metrics.items() if metric.applies(whole)}
            banded = {name: metric for name, metric in usable.items() if metric.by_band}
            # Persistence, the reference, is the flow at the issue time.
            bands = flow_bands(whole.reference if by_issue_flow else whole.observed, edges)
            parts = [
                ("all", whole, usable),
                *((b, whole.take(steps), banded) for b, steps in bands),
            ]
            for band, part, chosen in parts:
                empty = not len(part)
                for name, metric in chosen.items():
                    value, n = (math.nan, 0) if empty else (metric(part), metric.count(part))
                    rows.append((period, lead, band, name, value, n))
    scores = pd.DataFrame(rows, columns=COLUMNS).astype({"value": float})
    return scores.assign(value=scores["value"].where(np.isfinite(scores["value"])))
